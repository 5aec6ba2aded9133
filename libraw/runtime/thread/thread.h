// A thread's state: the little that hooks read, and the rest, which the slow path keeps.
//
// Inside the slow path, `struct thread` is the truth. Outside, the hooks move the cache on, and
// `position` and `depth` are only a checkpoint from which the ring can be replayed.
#pragma once

#include "libraw/format/spool.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/support/gate.h"

// A cursor has a position in the ring in its upper half, and the depth there in its lower.
#define CURSOR_STEP (UINT64_C(1) << 32)
#define NO_DEPTH UINT32_MAX // negative when signed, so it fails the checks of both hooks

// An entry of the shadow stack.
struct call {
    uintptr_t function;      // its key in the registry
    uintptr_t stack_pointer; // when it called the hook
};

static inline bool is_same_call(struct call call, struct call other) {
    return call.function == other.function && call.stack_pointer == other.stack_pointer;
}

// Those of -finstrument-functions are told the function. gcc's hooks after inlining are told
// nothing, but their stack pointer is the same at both ends of a call. At their exit, `function` is
// 0.
enum hook_kind { HOOK_GETS_FUNCTION, HOOK_GETS_NOTHING };

static inline enum hook_kind kind_of(struct call call) {
    return !call.function || call.function & KEY_IS_ENTRY_SITE ? HOOK_GETS_NOTHING
                                                               : HOOK_GETS_FUNCTION;
}

// An exit hook knows either its function or the stack pointer of its entry.
static inline bool is_exit_of(struct call call, struct call exit) {
    return exit.function ? exit.function == call.function
                         : exit.stack_pointer == call.stack_pointer;
}

enum certainty {
    STACK_UNKNOWN,
    STACK_INFERRED, // from the stack pointers of hooks, after a switch that nothing announced
    STACK_SEEN,     // the same, but the switch to it was seen
    STACK_EXACT,
};

// The addresses that a stack of the program is known to cover.
struct stack {
    uintptr_t low, high;
    enum certainty certainty;
};

static inline bool stack_holds(struct stack stack, uintptr_t pointer) {
    return pointer - stack.low < stack.high - stack.low;
}

struct thread_cache {
    uint64_t key; // see gate.h
    volatile uint64_t cursor;
    volatile uint64_t paused_cursor; // at NO_DEPTH unless paused
    uint64_t base;                   // the ticks that a slot's time counts from
    uint64_t *ring;
    struct call
        *calls;        // the shadow stack; calls[0] fits no exit, and any entry on the stack in use
    uint32_t capacity; // the greatest depth that `calls` can hold
    int32_t kept_calls; // the slow path must hear if one of these returns while paused
    uintptr_t stack_low, stack_size;
    int32_t calls_to_sample;
    bool is_watched;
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
    struct open_span spans[MAX_STORED_SPANS];
    uint32_t span_guesses[SPAN_GUESSES]; // by the address of the name, which saves hashing its text

    // How many of the outermost calls and spans have stayed open since recording was paused.
    uint32_t kept_calls, kept_spans;

    struct stack own_stack, stack; // the thread's own, and the one that its open calls are on
    struct stack hook_stack;       // where hooks run: `stack`, or a signal handler's
    uint64_t own_calls;            // the token of those of its own stack, while it runs on another
    uintptr_t left_own_at;         // the stack pointer there, if the switch was seen; else 0
    uint64_t resumed_token;
    uint64_t claimed_token, claimed_at; // see stack_switch_claim
    _Atomic uint64_t checkpoint;        // the cursor as the slow path left it

    struct spool_block *block; // the one of `blocks` that it fills
    struct spool_block *blocks[MAX_THREAD_BLOCKS];
    uint32_t block_count; // of those that belong to `session`
    uint32_t session;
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

// Whether it is paused under a recorder that may skip functions, and so wants samples of its calls.
static inline bool thread_is_watched(const struct thread *thread) {
    return (thread->state == THREAD_PAUSED || thread->state == THREAD_UNBOUND) &&
           (run_page.control.may_skip || registry_has_skipped());
}

// Whether it had a block in an open dump when it last looked.
static inline bool thread_has_block(const struct thread *thread) {
    return thread->state == THREAD_PAUSED || thread->state == THREAD_RECORDING;
}

// Whether that dump is still open.
bool thread_is_bound(const struct thread *thread);

// Puts empty private memory in place of the thread's blocks, which gives back the spool's disk
// space. They cannot be unmapped: a hook that a signal interrupted may still hold an address in
// them.
void thread_blank_blocks(struct thread *thread);

// Makes the state THREAD_UNBOUND if it is not. Takes the lock if so.
void thread_check_session(struct thread *thread);

// The id of a function, or 0 after failing the session. Takes the lock if the function is new.
uint32_t thread_function_id(uintptr_t function);

// Takes the lock if the function is new.
bool thread_function_is_skipped(uintptr_t function);

// Returns false, with the thread off, if the shadow stack cannot grow that far.
bool thread_reserve_depth(struct thread *thread, uint32_t depth);

// How many of the open calls lie outside the open span with this index.
uint32_t thread_span_depth(const struct thread *thread, uint32_t index);
