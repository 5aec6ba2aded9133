// The clocks that the runtime and `fprof record` must agree on.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "libraw/os/kernel.h"

#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t counter_read(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline uint64_t timespec_ns(struct timespec time) {
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

// Returns 0 if the clock cannot be read.
static inline uint64_t kernel_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    KERNEL(SYS_clock_gettime, clock, &now);
    return timespec_ns(now);
}

// Whether the kernel keeps time by the CPU's counter, or could.
bool counter_is_sound(void);

// In how many ticks at a time the counter moves.
uint32_t counter_step(void);
