// The state that a forked child must not inherit.
//
// The kernel zeroes it in the child, however that was forked. That closes the gate, frees the lock,
// and drops what belonged to the parent's other threads.
#pragma once

#include "libraw/format/encoder.h"
#include "libraw/runtime/support/arch.h"

enum { MAX_ENCODERS = 32 };

struct process_page {
    _Alignas(MAX_PAGE_BYTES) _Atomic uint64_t gate; // 0 while closed
    _Atomic uint32_t pid;                           // 0 until process_prepare has run
    _Alignas(64) _Atomic uint32_t lock;             // not on the line that every hook reads
    struct thread *_Atomic threads;
    _Atomic uint32_t retired_threads;
    _Atomic bool encoder_taken[MAX_ENCODERS];
    struct encoder encoders[MAX_ENCODERS];
};

extern HIDDEN struct process_page process_page;
