// What a dump knows of its CPU records once it is open: where each thread's share of them lies.
#pragma once

#include <stdbool.h>

#include "libraw/base/memory.h"

// One thread's part of one record. Its times are on its run's monotonic clock.
struct cpu_piece {
    uint32_t record; // index into the dump's cpu_records
    uint32_t life;   // the same for all pieces of one thread of the kernel's
    uint64_t from_ns, to_ns;
    uint32_t state;
    uint32_t period_ns;
    uint32_t body_offset, body_size;
    uint32_t first_entry, entry_count; // the record's, in `entries`
};

// A thread's pieces. One that calls exec is two threads of the dump, which divide the time.
struct cpu_share {
    uint32_t first_piece, piece_count;
    uint64_t from_ns, to_ns;
    uint64_t unsampled_ns; // for a thread with no events: running time that no sample stands for
};

struct cpu_tables {
    ARRAY(struct cpu_piece) pieces; // by life, then by time
    index_array entries;            // functions
    uint32_t vdso;                  // the function that stands for all of the vDSO, or 0
    uint32_t period_ns;             // the longest; 0 if the dump has no CPU records
};
