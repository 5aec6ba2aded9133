// The functions of arch.h that C cannot express.
#include "libraw/runtime/support/assembly.inc"

// The unwind information leads back to the stack of the program, for debuggers.
    .hidden call_on_stack
begin_function call_on_stack
#ifdef __x86_64__
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
#else
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
#endif
    ret
end_function call_on_stack

#ifdef __x86_64__
// x87, SSE, AVX and AVX-512. The kernel may lack some, which XSAVE then leaves out.
#define SAVED_PARTS 0xe7
#define SAVED_BYTES 2688
#define SAVED_HEADER 512
#define HAS_XSAVE (1 << 27)

// What CPUID has said, or 0. In a virtual machine, asking takes microseconds.
    .lcomm features, 4
#endif

    .hidden call_saving_registers
begin_function call_saving_registers
#ifdef __x86_64__
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $SAVED_BYTES, %rsp
    and $-64, %rsp
    cmpl $0, features(%rip)
    jne 1f
    mov %rbx, %r8
    mov $1, %eax
    cpuid
    mov %r8, %rbx
    or $1, %ecx
    mov %ecx, features(%rip)
1:  testl $HAS_XSAVE, features(%rip)
    jz 2f
    xor %edx, %edx
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, SAVED_HEADER + \offset(%rsp)
    .endr
    mov $SAVED_PARTS, %eax
    xsave64 (%rsp)
    call *%rsi
    xor %edx, %edx
    mov $SAVED_PARTS, %eax
    xrstor64 (%rsp)
    jmp 3f
2:  fxsave64 (%rsp)
    call *%rsi
    fxrstor64 (%rsp)
3:  leave
    .cfi_def_cfa %rsp, 8
    ret
#else
    br x1 // gcc has no such hooks here
#endif
end_function call_saving_registers
