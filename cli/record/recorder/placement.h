// Keeps the recorder off the cores of the threads that hand it blocks. A scheduler likes to wake a
// thread on the core that woke it, where the recorder would stop the very thread that it relieves.
#pragma once

#include <sched.h>
#include <stdint.h>

struct placement {
    cpu_set_t allowed, busy, chosen;
    uint64_t next_look_ns, period_end_ns;
};

// For the calling thread.
void placement_start(struct placement *placement);

// That thread has just handed over a block.
void placement_avoid(struct placement *placement, uint32_t pid, uint32_t tid, uint64_t now_ns);
