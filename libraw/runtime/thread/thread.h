// A thread as the slow path sees it.
//
// Between thread_load and thread_publish these fields are the truth. Afterwards the fast path moves
// on, and `position` and `depth` are only a checkpoint from which the ring can be replayed.
#pragma once

#include "libraw/runtime/hooks/fast_path.h"

enum { SPAN_GUESSES = 256 };

struct open_span {
    uint32_t id;
    uint32_t depth;
    uintptr_t host; // the function that began it
};

enum thread_state { THREAD_RUNNING, THREAD_RETIRED, THREAD_ADOPTED };

struct thread {
    _Alignas(64) struct thread *next;
    _Atomic enum thread_state state;
    uint32_t lineage, tid;

    struct call *calls;
    uint32_t capacity, depth;
    volatile uint32_t span_count; // may exceed what `spans` holds
    struct open_span spans[MAX_TOLD_SPANS];
    uint32_t span_guesses[SPAN_GUESSES]; // by the address of the name, which saves hashing its text

    // How many of the outermost calls and spans have stayed open since recording was paused.
    uint32_t kept_calls, kept_spans;

    struct spool_block *block;
    uint32_t session; // the one that the block belongs to, or 0
    uint32_t position;
    uint64_t base;
    uint64_t now; // the time of whatever the slow path emits
    uint64_t gate;
    enum mode mode;
    bool recording;
    bool is_off; // it ran out of room for its stack
    bool ends_process;
    bool has_name; // from fprof_set_thread_name

    struct frame_facts facts; // those that outlast a block
    uint64_t first_cpu_ns, first_wall_ns;
};

// Whether its block belongs to the open dump.
bool thread_is_bound(const struct thread *thread);

void thread_load(struct thread *thread);
void thread_publish(struct thread *thread);

// Follows the starts, stops, forks and changes of dump that the thread has missed, and makes room
// for a few events. A job that emits calls this first.
void thread_catch_up(struct thread *thread);

// These keep the shadow stack, and emit only while the thread is recording.
void thread_emit(struct thread *thread, uint64_t event);
bool thread_reserve_depth(struct thread *thread, uint32_t depth);
void thread_enter(struct thread *thread, struct call call);
void thread_resume_call(struct thread *thread, struct call call);
void thread_leave_to(struct thread *thread, uint32_t depth, enum event_code code);

// Writes out the thread's events, if it is bound.
void thread_flush(struct thread *thread);
