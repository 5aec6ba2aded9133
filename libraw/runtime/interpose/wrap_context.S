// The assembly halves of wrap_context.c.
#include "libraw/runtime/interpose/trampolines.inc"

wrap_and_jump setcontext

// The C half returns the real function and a token. If there is a token, the saved context goes on
// at label 2, which calls fprof_internal_resume(from, token) and then returns to the program. These
// three values travel in argument registers, which glibc restores for the sake of makecontext.
begin_function __wrap_swapcontext
    call_before swapcontext
#ifdef __x86_64__
    test %rdx, %rdx
    jz 1f
    mov %rdx, %r9
    mov (%rsp), %r8
    .cfi_register %rip, %r8
    lea 2f(%rip), %rcx
    mov %rcx, (%rsp)
1:  jump_to_real
    .cfi_def_cfa_offset 0
    nop
2:  push %r8
    .cfi_def_cfa_offset 8
    .cfi_offset %rip, -8
    push %rax
    .cfi_def_cfa_offset 16
    mov %r9, %rsi
    call fprof_internal_resume
    pop %rax
    .cfi_def_cfa_offset 8
#else
    cbz x3, 1f
    // Here swapcontext restores the argument registers but does not save them, so this does.
    stp x0, x3, [x0, 200]
    str x30, [x0, 216]
    adr x30, 2f
1:  jump_to_real
    .cfi_register x30, x4
    nop
2:  stp x0, x4, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -8
    mov x0, x2
    mov x1, x3
    bl fprof_internal_resume
    ldp x0, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x30
#endif
    ret
end_wrapper swapcontext
