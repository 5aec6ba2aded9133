// What the threads of a process share: its settings, its lock, and whether recording is on.
#pragma once

#include "libraw/format/dump_path.h"
#include "libraw/format/encoder.h"
#include "libraw/runtime/fast_path.h"

enum { MAX_ENCODERS = 32, SWITCH_HISTORY = 256 };

// The kernel zeroes this in a forked child, however it was forked. That closes the gate, frees the
// lock, and drops what belonged to the parent's other threads.
struct process_page {
    _Atomic uint64_t gate; // first: hot.gate points at the page
    _Atomic uint32_t lock;
    _Atomic uint32_t pid; // 0 until process_prepare has run
    struct thread *_Atomic threads;
    _Atomic uint32_t retired_threads;
    _Atomic bool encoder_taken[MAX_ENCODERS];
    struct encoder encoders[MAX_ENCODERS];
};

struct process {
    bool configured;
    uint32_t lineage; // grows with each fork
    uint64_t last_gate;
    uint64_t fork_ticks;

    bool is_forbidden; // setuid
    bool under_record;
    uint64_t max_size;
    struct path pattern, directory; // of the default dump
    char rank[24];
    struct process_facts facts;

    bool active;
    uint64_t active_since;
    // Sleeping threads learn of starts and stops later, and catch up from this history.
    uint32_t switches;
    uint64_t switch_ticks[SWITCH_HISTORY];
};

extern HIDDEN struct process process;

static inline struct process_page *process_page(void) {
    return (struct process_page *)atomic_load(&hot.gate);
}

// Returns false when out of memory. Needs almost no stack.
bool process_map_page(void);

// Whether the runtime has run in this very process, rather than in a parent or not at all.
bool process_is_prepared(void);

// The rest is for the slow path only.

// Reads the settings the first time, and starts afresh after a fork.
void process_prepare(void);

// The lock is recursive. It guards `process`, the session and the registry.
void process_lock(void);
void process_unlock(void);

// Sends every thread through thread_catch_up. Needs the lock.
void process_move_gate(void);

void process_set_active(bool active);

// Encoders are shared, so that memory follows the number of flushes under way, not of threads.
struct encoder *process_take_encoder(void);
void process_return_encoder(struct encoder *encoder);
