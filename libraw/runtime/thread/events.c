#include "libraw/runtime/thread/events.h"

#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/hand_over.h"

void thread_flush(struct thread *thread) {
    if (thread_is_bound(thread)) {
        frame_note_thread(thread);
        if (hand_over_block(thread))
            return;
        hand_over_reclaim(thread);
        frame_write(thread);
    }
    thread_check_session(thread);
    if (thread_has_block(thread)) // or the write failed, and `record` may yet save the events
        frame_begin(thread);
}

void thread_make_room(struct thread *thread, uint32_t events) {
    if (thread_is_recording(thread) &&
        (thread->position - thread->block->start + events > MAX_FRAME_EVENTS ||
         thread->now - thread->base >= SLOT_TICK_LIMIT))
        thread_flush(thread);
}

static void emit_first_of(struct thread *thread, uint64_t event, uint32_t events) {
    if (thread->now < thread->base)
        thread->now = thread->base;
    thread_make_room(thread, events);
    if (thread_is_recording(thread))
        atomic_store_explicit(&thread->block->ring[thread->position++ % RING_SLOTS],
                              event | (thread->now - thread->base), memory_order_release);
}

void thread_emit(struct thread *thread, uint64_t event) {
    emit_first_of(thread, event, 1);
}

void thread_emit_resume(struct thread *thread, enum event_code code) {
    emit_first_of(thread, slot_for(code), 2);
}

void thread_enter(struct thread *thread, struct call call) {
    if (!thread_reserve_depth(thread, thread->depth + 1))
        return;
    uint32_t id = thread_is_recording(thread) ? thread_function_id(call.function) : 0;
    if (id)
        thread_emit(thread, slot_for(id));
    thread->calls[++thread->depth] = call;
}

void thread_leave_to(struct thread *thread, uint32_t depth, enum event_code code) {
    for (; thread->depth > depth; thread->depth--)
        thread_emit(thread, slot_for(code));
    if (thread->kept_calls > depth)
        thread->kept_calls = depth;
}

void thread_leave_dead_calls(struct thread *thread, uint32_t depth) {
    while (thread->depth > depth) {
        bool is_skipped = thread_function_is_skipped(thread->calls[thread->depth].function);
        thread_leave_to(thread, thread->depth - 1, is_skipped ? CODE_EXIT : CODE_FORCED_EXIT);
    }
}
