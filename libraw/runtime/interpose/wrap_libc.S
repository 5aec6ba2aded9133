// The assembly halves of wrap_libc.c.
#include "libraw/runtime/interpose/trampolines.inc"

// setjmp saves its caller's frame, so the wrapper must be gone by then.
wrap_and_jump setjmp
wrap_and_jump _setjmp
wrap_and_jump __sigsetjmp

// Link flags name this wrapper with -u to pull both halves out of the archive, so it is here.
wrap_and_jump _exit

// The child of vfork overwrites the parent's stack, so the return address is kept in C's
// thread-local storage: the first half takes it, and the second gives it back.
begin_function __wrap_vfork
#ifdef __x86_64__
    pop %rdi
    .cfi_undefined %rip
    call fprof_internal_before_vfork
    call *%rax
    push %rax
    push %rax
    mov %eax, %edi
    call fprof_internal_after_vfork
    mov %rax, 8(%rsp)
    pop %rax
    test %eax, %eax
    jnz 1f
    // The child jumps, as glibc's does, and so leaves a hardware shadow stack as the parent needs it.
    pop %rcx
    notrack jmp *%rcx
1:
#else
    mov x0, x30
    .cfi_undefined x30
    bl fprof_internal_before_vfork
    blr x0
    str x0, [sp, -16]!
    bl fprof_internal_after_vfork
    mov x30, x0
    ldr x0, [sp], 16
#endif
    ret
end_wrapper vfork
