// The few things that C cannot say, for x86-64 and AArch64.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ASM_FUNCTION(name, body)                                                                \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name \
            ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name ", . - " name                \
            "\n.popsection\n")

enum { CONTEXT_SPARE_BYTES = 432 };

// Calls function(argument) on the stack that ends at `top`.
HIDDEN void call_on_stack(void *argument, void (*function)(void *), void *top);

#if defined(__x86_64__)

#define MAX_PAGE_BYTES 4096
#define GLIBC_BASE_VERSION "GLIBC_2.2.5"
#define VDSO_CLOCK_GETTIME "__vdso_clock_gettime"
#define CONTEXT_STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])

// Part of a ucontext_t that swapcontext and setcontext leave alone: the room for registers that no
// call preserves.
#define CONTEXT_SPARE(context) ((void *)(context)->__fpregs_mem._st)

// Atomic against this thread's own signal handlers, which is all it need be: no lock prefix.
ALWAYS_INLINE bool local_compare_and_swap(volatile uint64_t *word, uint64_t expected,
                                          uint64_t desired) {
    bool swapped;
    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(swapped), "+m"(*word), "+a"(expected)
                     : "r"(desired)
                     : "memory");
    return swapped;
}

#define ASM_CALL_ON_STACK                                        \
    "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n" \
    "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"               \
    "mov %rdx, %rsp\ncall *%rsi\nleave\n.cfi_def_cfa %rsp, 8\nret\n"

// Calls `before` with the first argument, then jumps with two arguments to what it returns.
#define ASM_BEFORE_THEN_JUMP(before)                                                  \
    "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\nmov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n" \
    "call " before "\n"                                                               \
    "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\nadd $24, %rsp\n.cfi_adjust_cfa_offset -24\njmp *%rax\n"

// Hands the return address to `before`, calls what that returns, passes the result to `after`,
// and returns the result to the address that `after` gives back.
#define ASM_AROUND(before, after)                                  \
    "pop %rdi\n.cfi_undefined %rip\ncall " before "\ncall *%rax\n" \
    "push %rax\npush %rax\nmov %eax, %edi\ncall " after "\n"       \
    "mov %rax, 8(%rsp)\npop %rax\nret\n"

// Calls `before` with both arguments, and jumps to the function that it returns. If it also returns
// a token, the saved context first calls `after` with the first argument and that token. These and
// the return address travel in argument registers, which glibc restores for makecontext's sake.
#define ASM_SWAP_CONTEXT(before, after)                                                         \
    "sub $24, %rsp\n.cfi_adjust_cfa_offset 24\nmov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n"           \
    "call " before "\n"                                                                         \
    "mov (%rsp), %rdi\nmov 8(%rsp), %rsi\nadd $24, %rsp\n.cfi_adjust_cfa_offset -24\n"          \
    "test %rdx, %rdx\njz 1f\nmov %rdx, %r9\nmov (%rsp), %r8\n.cfi_register %rip, %r8\n"         \
    "lea 2f(%rip), %rcx\nmov %rcx, (%rsp)\n1: jmp *%rax\n.cfi_def_cfa_offset 0\nnop\n"          \
    "2: push %r8\n.cfi_def_cfa_offset 8\n.cfi_offset %rip, -8\npush %rax\n.cfi_def_cfa_offset " \
    "16\n"                                                                                      \
    "mov %r9, %rsi\ncall " after "\npop %rax\n.cfi_def_cfa_offset 8\nret\n"

#else

#define MAX_PAGE_BYTES 65536
#define GLIBC_BASE_VERSION "GLIBC_2.17"
#define VDSO_CLOCK_GETTIME "__kernel_clock_gettime"
#define CONTEXT_STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.sp)
#define CONTEXT_SPARE(context) ((void *)((context)->uc_mcontext.__reserved + 2048))

ALWAYS_INLINE bool local_compare_and_swap(volatile uint64_t *word, uint64_t expected,
                                          uint64_t desired) {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool swapped = __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELEASE,
                                               __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return swapped;
}

#define ASM_CALL_ON_STACK                                                      \
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n" \
    ".cfi_offset x30, -8\nmov x29, sp\n.cfi_def_cfa_register x29\n"            \
    "mov sp, x2\nblr x1\nmov sp, x29\nldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\nret\n"

#define ASM_BEFORE_THEN_JUMP(before)                                           \
    "stp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset x30, -24\n" \
    "stp x0, x1, [sp, 16]\nbl " before "\nmov x16, x0\nldp x0, x1, [sp, 16]\n" \
    "ldp x29, x30, [sp], 32\n.cfi_def_cfa_offset 0\n.cfi_restore x30\nbr x16\n"

#define ASM_AROUND(before, after)                              \
    "mov x0, x30\n.cfi_undefined x30\nbl " before "\nblr x0\n" \
    "str x0, [sp, -16]!\nbl " after "\nmov x30, x0\nldr x0, [sp], 16\nret\n"

// Here swapcontext restores the argument registers but does not save them, so this does.
_Static_assert(offsetof(ucontext_t, uc_mcontext.regs[2]) == 200, "the place of x2");
#define ASM_SWAP_CONTEXT(before, after)                                                    \
    "stp x29, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset x30, -24\n"             \
    "stp x0, x1, [sp, 16]\nbl " before "\nmov x16, x0\nmov x3, x1\nldp x0, x1, [sp, 16]\n" \
    "ldp x29, x30, [sp], 32\n.cfi_def_cfa_offset 0\n.cfi_restore x30\n"                    \
    "cbz x3, 1f\nstp x0, x3, [x0, 200]\nstr x30, [x0, 216]\nadr x30, 2f\n1: br x16\n"      \
    ".cfi_register x30, x4\nnop\n"                                                         \
    "2: stp x0, x4, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x30, -8\n"             \
    "mov x0, x2\nmov x1, x3\nbl " after "\n"                                               \
    "ldp x0, x30, [sp], 16\n.cfi_def_cfa_offset 0\n.cfi_restore x30\nret\n"

#endif
