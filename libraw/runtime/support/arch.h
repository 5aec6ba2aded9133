// What differs between x86-64 and AArch64, and the attributes that the runtime uses.
#pragma once

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <ucontext.h>

#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#ifdef FPROF_STATIC
// This also stops the archive from being linked into a library that dlclose could pull away.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("local-exec")))
#else
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif

// Stops the compiler from moving reads and writes across this point, which a signal handler could
// notice. Unlike volatile, it costs no instructions.
ALWAYS_INLINE void signal_fence(void) {
    atomic_signal_fence(memory_order_seq_cst);
}

// Calls function(argument) on the stack that ends at `top`.
HIDDEN void call_on_stack(void *argument, void (*function)(void *), void *top);

// Calls function(argument), and then restores the vector and x87 registers. It takes 3 KB of stack.
HIDDEN void call_saving_registers(void *argument, void (*function)(void *));

#if defined(__x86_64__)

#define MAX_PAGE_BYTES 4096
#define GLIBC_BASE_VERSION "GLIBC_2.2.5"
#define VDSO_CLOCK_GETTIME "__vdso_clock_gettime"
#define CONTEXT_STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RSP])
#define CONTEXT_TOKEN(context) ((uint64_t)(context)->uc_mcontext.gregs[REG_R9]) // wrap_context.S

// glibc scrambles the stack pointer in a jmp_buf with a secret of the process.
static inline uintptr_t jump_stack_pointer(const struct __jmp_buf_tag *buffer) {
    uintptr_t scrambled = (uintptr_t)buffer->__jmpbuf[6], secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    return (scrambled >> 17 | scrambled << 47) ^ secret;
}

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

#else

#define MAX_PAGE_BYTES 65536
#define GLIBC_BASE_VERSION "GLIBC_2.17"
#define VDSO_CLOCK_GETTIME "__kernel_clock_gettime"
#define CONTEXT_STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.sp)
#define CONTEXT_TOKEN(context) ((uint64_t)(context)->uc_mcontext.regs[3])

static inline uintptr_t jump_stack_pointer(const struct __jmp_buf_tag *buffer) {
    uintptr_t secret;
    __builtin_memcpy(&secret, (const char *)getauxval(AT_RANDOM) + sizeof secret, sizeof secret);
    return buffer->__jmpbuf[13] ^ secret;
}

_Static_assert(offsetof(ucontext_t, uc_mcontext.regs[2]) == 200, "wrap_context.S stores x2 there");

ALWAYS_INLINE bool local_compare_and_swap(volatile uint64_t *word, uint64_t expected,
                                          uint64_t desired) {
    signal_fence();
    bool swapped = __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELEASE,
                                               __ATOMIC_RELAXED);
    signal_fence();
    return swapped;
}

#endif
