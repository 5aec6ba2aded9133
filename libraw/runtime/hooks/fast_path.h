// Recording an event with no lock, system call or "inside a hook" flag.
//
// The ring is the truth, and `cursor` only caches its next position and the depth there. An empty
// slot holds its own position, and an event is committed by one compare-and-swap against that. So
// a signal handler that got in between, a stale cursor and a full ring all fail the same
// comparison, and a handler may leave by siglongjmp at any instruction. The cursor is read first:
// whatever changes the rest also fills the slot that it points to.
#pragma once

#include "libraw/format/spool.h"
#include "libraw/os/clock.h"
#include "libraw/runtime/ids/id_table.h"
#include "libraw/runtime/process/process_page.h"

// A thread's key is the process's gate plus its mode. Changing the gate sends every thread down
// the slow path; so does fork, which zeroes it. MODE_OFF is 0 for a program's ifunc resolvers,
// which run while `local` is still all zeros.
enum mode { MODE_OFF, MODE_COUNTER, MODE_SAMPLED, MODE_PAUSED, MODE_MONOTONIC, GATE_STEP = 8 };
#define NO_KEY (UINT64_C(1) << 63)

// A cursor has the position in its upper half and the depth in its lower.
#define CURSOR_STEP (UINT64_C(1) << 32)
#define NO_DEPTH UINT32_MAX // negative when signed, so it fails the checks of both hooks

struct call {
    uintptr_t function;
    uintptr_t stack_pointer; // when it called the hook
};

struct local {
    uint64_t key;
    volatile uint64_t cursor;
    volatile uint64_t paused_cursor; // at NO_DEPTH unless paused
    uint64_t base;                   // the ticks that a slot's time counts from
    uint64_t *ring;
    struct call *calls; // the shadow stack; calls[0] matches no function
    uint32_t capacity;  // the greatest depth that `calls` can hold
    int32_t kept_calls; // the slow path must hear if one of these returns while paused
    uint32_t lock_depth;
    bool in_slow_path, is_registered;
    struct thread *thread;
};

#ifdef FPROF_STATIC
// This also stops the archive from being linked into a library that dlclose could pull away.
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("local-exec")))
#else
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#endif

struct hot {
    const _Atomic uint64_t *ticker;
    struct id_table ids_by_address;
};

extern HIDDEN THREAD_LOCAL struct local local;
extern HIDDEN struct hot hot;

HIDDEN uint64_t monotonic_ns(void);

// Keeps reads in order against a signal handler. Unlike volatile, it costs no instructions.
ALWAYS_INLINE void then(void) {
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE uint64_t current_mode(void) {
    then();
    uint64_t mode = local.key - atomic_load_explicit(&process_page.gate, memory_order_relaxed);
    then();
    return mode;
}

ALWAYS_INLINE bool is_recording_mode(uint64_t mode) {
    return mode == MODE_COUNTER || mode == MODE_SAMPLED || mode == MODE_MONOTONIC;
}

ALWAYS_INLINE uint64_t mode_ticks(uint64_t mode) {
    if (mode == MODE_COUNTER)
        return counter_read();
    return mode == MODE_SAMPLED ? atomic_load_explicit(hot.ticker, memory_order_relaxed)
                                : monotonic_ns();
}

ALWAYS_INLINE uint64_t *slot_at(uint64_t cursor) {
    return &local.ring[(cursor >> 32) % RING_SLOTS];
}

ALWAYS_INLINE bool is_fresh(uint64_t cursor) {
    return *slot_at(cursor) == cursor >> 32;
}

ALWAYS_INLINE bool try_commit_at(uint64_t *slot, uint64_t cursor, uint64_t mode, uint64_t event,
                                 int depth_change) {
    uint64_t ticks = mode_ticks(mode) - local.base;
    if (UNLIKELY(ticks >= SLOT_TICK_LIMIT ||
                 !local_compare_and_swap(slot, cursor >> 32, event + ticks)))
        return false;
    local.cursor = cursor + CURSOR_STEP + (uint64_t)(int64_t)depth_change;
    return true;
}

ALWAYS_INLINE bool try_commit(uint64_t cursor, uint64_t mode, uint64_t event, int depth_change) {
    return try_commit_at(slot_at(cursor), cursor, mode, event, depth_change);
}

ALWAYS_INLINE bool try_record_enter(uint64_t cursor, uint64_t mode, struct call call) {
    uint32_t depth = (uint32_t)cursor;
    uint64_t id = id_table_probe(&hot.ids_by_address, call.function);
    uint64_t *slot = slot_at(cursor);
    // Under a stale cursor, the next line would overwrite a call that is still open.
    if (UNLIKELY(!id || depth >= local.capacity || *slot != cursor >> 32))
        return false;
    then();
    struct call *top = &local.calls[depth];
    top[1] = call;
    return try_commit_at(slot, cursor, mode, slot_for(id), 1);
}

ALWAYS_INLINE bool try_record_exit(uint64_t cursor, uint64_t mode, uintptr_t function) {
    return LIKELY(local.calls[(uint32_t)cursor].function == function) &&
           try_commit(cursor, mode, slot_for(CODE_EXIT), -1);
}

// While paused, only the shadow stack is kept, so that later calls get their true callers.
ALWAYS_INLINE bool try_track_enter(struct call call) {
    uint64_t cursor = local.paused_cursor;
    then();
    if (UNLIKELY((uint32_t)cursor >= local.capacity))
        return false;
    then();
    struct call *top = &local.calls[(uint32_t)cursor];
    top[1] = call;
    return local_compare_and_swap(&local.paused_cursor, cursor, cursor + CURSOR_STEP + 1);
}

ALWAYS_INLINE bool try_track_exit(uintptr_t function) {
    uint64_t cursor = local.paused_cursor;
    then();
    return LIKELY((int32_t)cursor > local.kept_calls &&
                  local.calls[(uint32_t)cursor].function == function) &&
           local_compare_and_swap(&local.paused_cursor, cursor, cursor + CURSOR_STEP - 1);
}
