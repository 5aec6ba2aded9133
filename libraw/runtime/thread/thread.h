// A thread's state: the little that hooks read, and the rest, which the slow path keeps.
//
// Inside the slow path, `struct thread` is the truth. Outside, the hooks move the cache on, and
// `position` and `depth` are only a checkpoint from which the ring can be replayed.
#pragma once

#include "libraw/format/spool.h"
#include "libraw/runtime/support/gate.h"

// A cursor has a position in the ring in its upper half, and the depth there in its lower.
#define CURSOR_STEP (UINT64_C(1) << 32)
#define NO_DEPTH UINT32_MAX // negative when signed, so it fails the checks of both hooks

// An entry of the shadow stack.
struct call {
    uintptr_t function;
    uintptr_t stack_pointer; // when it called the hook
};

struct thread_cache {
    uint64_t key; // see gate.h
    volatile uint64_t cursor;
    volatile uint64_t paused_cursor; // at NO_DEPTH unless paused
    uint64_t base;                   // the ticks that a slot's time counts from
    uint64_t *ring;
    struct call *calls; // the shadow stack; calls[0] matches no function
    uint32_t capacity;  // the greatest depth that `calls` can hold
    int32_t kept_calls; // the slow path must hear if one of these returns while paused
    bool in_slow_path, is_registered;
    struct thread *thread;
};

extern HIDDEN THREAD_LOCAL struct thread_cache thread_cache;

enum { SPAN_GUESSES = 256 };

struct open_span {
    uint32_t id;
    uint32_t depth;
    uintptr_t host; // the function that began it
};

// The shadow stack is kept in all states but the last.
enum thread_state {
    THREAD_UNBOUND,   // it has no block in an open dump
    THREAD_PAUSED,    // it has one, and recording is off
    THREAD_RECORDING, // its events go into the block
    THREAD_OFF,       // it ran out of room for its shadow stack
};

// Whether another thread may reuse this state: see thread_pool.h.
enum tenancy { TENANCY_IN_USE, TENANCY_RETIRED, TENANCY_ADOPTED };

struct thread {
    _Alignas(64) struct thread *next;
    _Atomic enum tenancy tenancy;
    uint32_t lineage, tid;
    enum thread_state state;

    struct call *calls;
    uint32_t capacity, depth;
    volatile uint32_t span_count; // may exceed what `spans` holds
    struct open_span spans[MAX_TOLD_SPANS];
    uint32_t span_guesses[SPAN_GUESSES]; // by the address of the name, which saves hashing its text

    // How many of the outermost calls and spans have stayed open since recording was paused.
    uint32_t kept_calls, kept_spans;

    struct spool_block *block;
    uint32_t session; // the one that the block belongs to
    uint32_t position;
    uint64_t base;
    uint64_t now;  // the time of whatever the slow path emits
    uint64_t gate; // as of its last catching up; 0 if it has yet to
    enum mode clock_mode;
    bool ends_process;
    bool has_name; // from fprof_set_thread_name

    struct frame_facts facts; // those that outlast a block
    uint64_t first_cpu_ns, first_wall_ns;
};

static inline bool thread_is_recording(const struct thread *thread) {
    return thread->state == THREAD_RECORDING;
}

// Whether it had a block in an open dump when it last looked.
static inline bool thread_has_block(const struct thread *thread) {
    return thread->state == THREAD_PAUSED || thread->state == THREAD_RECORDING;
}

// Whether that dump is still open.
bool thread_is_bound(const struct thread *thread);

// Makes the state THREAD_UNBOUND if it is not.
void thread_check_session(struct thread *thread);

// The id of a function, or 0 after failing the session. Takes the lock if the function is new.
uint32_t thread_function_id(uintptr_t function);

// Returns false, with the thread off, if the shadow stack cannot grow that far.
bool thread_reserve_depth(struct thread *thread, uint32_t depth);

// How many of the open calls lie outside the open span with this index.
uint32_t thread_span_depth(const struct thread *thread, uint32_t index);
