// Fibers with a switch of their own, which no wrapper knows of.
#pragma once

#include "case.h"

// Saves the running fiber's stack pointer in `from`, and goes on at `to`.
void switch_fiber(void **from, void *to);

#ifdef __x86_64__
enum { SAVED_WORDS = 8, RETURN_WORD = 6 };
__asm__(".text\nswitch_fiber:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
#else
enum { SAVED_WORDS = 12, RETURN_WORD = 11 };
__asm__(".text\nswitch_fiber:\n"
        "stp x19, x20, [sp, -96]!; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x25, x26, [sp, 48]\n"
        "ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]; ldp x19, x20, [sp], 96; ret");
#endif

// Returns the stack pointer to switch to. The function must not return.
UNTRACED static inline void *make_fiber(void (*function)(void), char *stack, size_t size) {
    void **saved = (void **)(stack + size) - SAVED_WORDS;
    for (int i = 0; i < SAVED_WORDS; i++)
        saved[i] = i == RETURN_WORD ? (void *)function : NULL;
    return saved;
}
