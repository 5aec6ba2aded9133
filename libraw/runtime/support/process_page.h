// The state that a forked child must not inherit, and the process's one lock.
//
// The kernel zeroes the page in the child, however that was forked. That closes the gate, frees the
// lock, and drops what belonged to the parent's other threads.
#pragma once

#include "libraw/format/encoder.h"
#include "libraw/runtime/support/arch.h"

enum { MAX_ENCODERS = 32 };

struct process_page {
    _Alignas(MAX_PAGE_BYTES) _Atomic uint64_t gate; // 0 while closed
    _Atomic uint32_t pid;                           // 0 until the runtime has run in this process
    _Alignas(64) _Atomic uint32_t lock;             // not on the line that every hook reads
    struct thread *_Atomic threads;
    _Atomic uint32_t retired_threads;
    struct encoder locked_encoder; // for whoever holds the lock
    _Atomic bool encoder_taken[MAX_ENCODERS];
    struct encoder encoders[MAX_ENCODERS];
};

extern HIDDEN struct process_page process_page;

// The lock is not recursive, and is for the slow path only. Its holder waits for nothing else of
// ours. A function whose comment says "needs the lock" never takes it.
void process_lock(void);
void process_unlock(void);
