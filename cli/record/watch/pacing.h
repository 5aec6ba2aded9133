// Spaces out a chore whose cost grows with the run, so that it takes a fixed share of a core.
#pragma once

#include "libraw/base/memory.h"
#include "libraw/os/clock.h"

// One part in so many: for a chore that the program's doings call for, and for one that they do
// not.
enum { BUSY_WORK_SHARE = 20, IDLE_WORK_SHARE = 200 };

// Starts zeroed, and is then due.
struct pacing {
    uint64_t due_ns;
    uint64_t began_ns, began_cpu_ns;
    uint64_t cost_ns; // of the last time
};

static inline uint64_t monotonic_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_ns(now);
}

static inline uint64_t thread_cpu_now_ns(void) {
    return kernel_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

// Returns whether the chore is due. If so, do it, and then call pacing_end.
static inline bool pacing_begin(struct pacing *pacing, uint64_t now_ns) {
    if (now_ns < pacing->due_ns)
        return false;
    pacing->began_ns = now_ns;
    pacing->began_cpu_ns = thread_cpu_now_ns();
    return true;
}

// One slow turn, as when a large module is read, must not put the next one off for long.
static inline void pacing_end(struct pacing *pacing, uint64_t least_gap_ns, uint64_t share) {
    uint64_t cost_ns = thread_cpu_now_ns() - pacing->began_cpu_ns;
    pacing->due_ns =
        pacing->began_ns + MAXIMUM(least_gap_ns, share * MINIMUM(cost_ns, pacing->cost_ns));
    pacing->cost_ns = cost_ns;
}
