// What differs between x86-64 and AArch64, and the attributes that the runtime uses.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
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

enum { CONTEXT_SPARE_BYTES = 432 };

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

#else

#define MAX_PAGE_BYTES 65536
#define GLIBC_BASE_VERSION "GLIBC_2.17"
#define VDSO_CLOCK_GETTIME "__kernel_clock_gettime"
#define CONTEXT_STACK_POINTER(context) ((uintptr_t)(context)->uc_mcontext.sp)
#define CONTEXT_SPARE(context) ((void *)((context)->uc_mcontext.__reserved + 2048))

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
