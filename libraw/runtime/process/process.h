// What the threads of a process share: its settings, its lock, and whether recording is on.
#pragma once

#include "libraw/config/dump_path.h"
#include "libraw/format/encoder.h"
#include "libraw/runtime/hooks/fast_path.h"

enum { SWITCH_HISTORY = 256 };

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
