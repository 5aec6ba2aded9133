// Wrappers that must leave nothing of their own on the stack. Each calls
// fprof_internal_before_NAME, in C, which returns the real function.
#include "libraw/runtime/support/assembly.inc"

// Calls the C half with the first two arguments, and keeps those for the real function.
.macro call_before name
#ifdef __x86_64__
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call fprof_internal_before_\name
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
#else
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x30, -24
    stp x0, x1, [sp, 16]
    bl fprof_internal_before_\name
    mov x16, x0
    mov x3, x1
    ldp x0, x1, [sp, 16]
    ldp x29, x30, [sp], 32
    .cfi_def_cfa_offset 0
    .cfi_restore x30
#endif
.endm

.macro jump_to_real
#ifdef __x86_64__
    jmp *%rax
#else
    br x16
#endif
.endm

.macro wrap_and_jump name
begin_function __wrap_\name
    call_before \name
    jump_to_real
end_wrapper \name
.endm
