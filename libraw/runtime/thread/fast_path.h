// Recording an event with no lock, system call or "inside a hook" flag.
//
// The ring is the truth, and `cursor` only caches its next position and the depth there. An empty
// slot holds its own position, and an event is committed by one compare-and-swap against that. So
// a signal handler that got in between, a stale cursor and a full ring all fail the same
// comparison, and a handler may leave by siglongjmp at any instruction. The cursor is read first:
// whatever changes the rest also fills the slot that it points to.
#pragma once

#include "libraw/format/spool.h"
#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/thread/thread.h"

ALWAYS_INLINE uint64_t current_mode(void) {
    signal_fence();
    uint64_t mode = thread_cache.key - gate_now();
    signal_fence();
    return mode;
}

ALWAYS_INLINE bool is_recording_mode(uint64_t mode) {
    return mode == MODE_COUNTER || mode == MODE_SAMPLED || mode == MODE_MONOTONIC;
}

ALWAYS_INLINE uint64_t mode_ticks(uint64_t mode) {
    if (mode == MODE_COUNTER)
        return counter_read();
    return mode == MODE_SAMPLED ? atomic_load_explicit(sampled_ticks, memory_order_relaxed)
                                : monotonic_ns();
}

ALWAYS_INLINE uint64_t *slot_at(uint64_t cursor) {
    return &thread_cache.ring[(cursor >> 32) % RING_SLOTS];
}

ALWAYS_INLINE bool is_fresh(uint64_t cursor) {
    return *slot_at(cursor) == cursor >> 32;
}

ALWAYS_INLINE bool try_commit_at(uint64_t *slot, uint64_t cursor, uint64_t mode, uint64_t event,
                                 int depth_change) {
    uint64_t ticks = mode_ticks(mode) - thread_cache.base;
    if (UNLIKELY(ticks >= SLOT_TICK_LIMIT ||
                 !local_compare_and_swap(slot, cursor >> 32, event + ticks)))
        return false;
    thread_cache.cursor = cursor + CURSOR_STEP + (uint64_t)(int64_t)depth_change;
    return true;
}

ALWAYS_INLINE bool try_commit(uint64_t cursor, uint64_t mode, uint64_t event, int depth_change) {
    return try_commit_at(slot_at(cursor), cursor, mode, event, depth_change);
}

// Otherwise the program has switched stacks, or `top` is dead: see stacks/follow.h.
ALWAYS_INLINE bool is_on_stack_in_use(struct call call) {
    return call.stack_pointer - thread_cache.stack_low < thread_cache.stack_size;
}

ALWAYS_INLINE bool fits_entry(const struct call *top, struct call call, enum hook_kind kind) {
    if (kind == HOOK_GETS_FUNCTION)
        return is_on_stack_in_use(call);
    return call.stack_pointer < top->stack_pointer && call.stack_pointer >= thread_cache.stack_low;
}

ALWAYS_INLINE bool fits_exit(const struct call *top, struct call call, enum hook_kind kind) {
    if (kind == HOOK_GETS_FUNCTION)
        return top->function == call.function && is_on_stack_in_use(call);
    return top->stack_pointer == call.stack_pointer;
}

ALWAYS_INLINE bool try_record_enter(uint64_t cursor, uint64_t mode, struct call call,
                                    enum hook_kind kind) {
    uint32_t depth = (uint32_t)cursor;
    uint64_t id = id_table_find(&ids_by_address, call.function);
    uint64_t *slot = slot_at(cursor);
    // Under a stale cursor, the store below would overwrite a call that is still open.
    if (UNLIKELY(!id || depth >= thread_cache.capacity || *slot != cursor >> 32))
        return false;
    signal_fence();
    struct call *top = &thread_cache.calls[depth];
    if (UNLIKELY(!fits_entry(top, call, kind)))
        return false;
    top[1] = call;
    return try_commit_at(slot, cursor, mode, slot_for(id), 1);
}

ALWAYS_INLINE bool try_record_exit(uint64_t cursor, uint64_t mode, struct call call,
                                   enum hook_kind kind) {
    return LIKELY(fits_exit(&thread_cache.calls[(uint32_t)cursor], call, kind)) &&
           try_commit(cursor, mode, slot_for(CODE_EXIT), -1);
}

// While paused, only the shadow stack is kept, so that later calls get their true callers.
ALWAYS_INLINE bool try_track_enter(struct call call, enum hook_kind kind) {
    uint64_t cursor = thread_cache.paused_cursor;
    signal_fence();
    if (UNLIKELY((uint32_t)cursor >= thread_cache.capacity))
        return false;
    if (UNLIKELY(thread_cache.is_watched) &&
        (!id_table_find(&ids_by_address, call.function) || --thread_cache.calls_to_sample < 0))
        return false;
    signal_fence();
    struct call *top = &thread_cache.calls[(uint32_t)cursor];
    if (UNLIKELY(!fits_entry(top, call, kind)))
        return false;
    top[1] = call;
    return local_compare_and_swap(&thread_cache.paused_cursor, cursor, cursor + CURSOR_STEP + 1);
}

ALWAYS_INLINE bool try_track_exit(struct call call, enum hook_kind kind) {
    uint64_t cursor = thread_cache.paused_cursor;
    signal_fence();
    return LIKELY((int32_t)cursor > thread_cache.kept_calls &&
                  fits_exit(&thread_cache.calls[(uint32_t)cursor], call, kind)) &&
           local_compare_and_swap(&thread_cache.paused_cursor, cursor, cursor + CURSOR_STEP - 1);
}

// The common modes, each with its own copy of the code, and with no call that would cost the hook a
// stack frame. They return false if there is more to do.
ALWAYS_INLINE bool fast_enter(struct call call, enum hook_kind kind) {
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    return LIKELY(mode == MODE_COUNTER)   ? try_record_enter(cursor, MODE_COUNTER, call, kind)
           : LIKELY(mode == MODE_SAMPLED) ? try_record_enter(cursor, MODE_SAMPLED, call, kind)
                                          : mode == MODE_PAUSED && try_track_enter(call, kind);
}

ALWAYS_INLINE bool fast_exit(struct call call, enum hook_kind kind) {
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    return LIKELY(mode == MODE_COUNTER)   ? try_record_exit(cursor, MODE_COUNTER, call, kind)
           : LIKELY(mode == MODE_SAMPLED) ? try_record_exit(cursor, MODE_SAMPLED, call, kind)
                                          : mode == MODE_PAUSED && try_track_exit(call, kind);
}

// The same for every mode and kind.
ALWAYS_INLINE bool try_enter(struct call call) {
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    if (is_recording_mode(mode))
        return try_record_enter(cursor, mode, call, kind_of(call));
    return mode == MODE_OFF || (mode == MODE_PAUSED && try_track_enter(call, kind_of(call)));
}

ALWAYS_INLINE bool try_exit(struct call call) {
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    if (is_recording_mode(mode))
        return try_record_exit(cursor, mode, call, kind_of(call));
    return mode == MODE_OFF || (mode == MODE_PAUSED && try_track_exit(call, kind_of(call)));
}
