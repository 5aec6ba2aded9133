// A life is a thread as the kernel knows it, from its creation to its exit, hooks or no hooks.
#pragma once

#include "libraw/reader/dump.h"

struct cpu_life {
    uint32_t run, source;
    uint32_t pid, tid;
    const char *process_name, *name;
    uint64_t clock_offset_ns;
    uint64_t running_ns, sampled_ns;
    uint32_t last_piece;    // while the pieces are being gathered
    struct cpu_share share; // the whole life
};

// Gives each life to the threads that recorded during it, or makes it a thread with no events. The
// lives must be in order of their beginning.
void cpu_lives_join(struct dump *dump, const struct cpu_life *lives, size_t count);
