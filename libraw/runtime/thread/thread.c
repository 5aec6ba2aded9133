#include "libraw/runtime/thread/thread.h"

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/frame.h"

enum { FIRST_STACK_CAPACITY = 4095, ROOM_FOR_A_JOB = 8 };

bool thread_is_bound(const struct thread *thread) {
    return thread->session && thread->session == session_serial();
}

void thread_load(struct thread *thread) {
    uint64_t cursor = local.cursor;
    if ((uint32_t)local.paused_cursor != NO_DEPTH) {
        thread->depth = (uint32_t)local.paused_cursor;
    } else if (thread->recording) {
        // A stale cursor was true once, so the later of it and the checkpoint is a fair start.
        if ((int32_t)((uint32_t)(cursor >> 32) - thread->position) > 0) {
            thread->position = (uint32_t)(cursor >> 32);
            thread->depth = (uint32_t)cursor;
        }
        if (thread->session)
            frame_replay(thread);
        else // in a forked child, where the ring is still the parent's
            thread->recording = false;
    }
    timer_check_ticker();
    thread->now = timer_now();
}

static void emit_stall(struct thread *thread) {
    thread_emit(thread, slot_for(CODE_STALL_BEGIN));
    thread->now = timer_now();
    thread_emit(thread, slot_for(CODE_STALL_END));
}

void thread_publish(struct thread *thread) {
    bool is_late = session_is_late();
    if (is_late && thread_is_bound(thread) && thread->position != thread->block->start)
        thread_flush(thread);
    else if (!is_late && thread->recording && thread_is_bound(thread))
        emit_stall(thread); // which also fails the commit of any hook that a signal interrupted
    local.cursor = (uint64_t)thread->position << 32 | thread->depth;
    local.paused_cursor = (local.paused_cursor & ~(CURSOR_STEP - 1)) + CURSOR_STEP +
                          (thread->recording ? NO_DEPTH : thread->depth);
    local.kept_calls = (int32_t)thread->kept_calls;
    local.base = thread->base;
    local.ring = thread->block ? (uint64_t *)thread->block->ring : NULL;
    local.calls = thread->calls;
    local.capacity = thread->capacity;
    if (thread->gate && (!is_late || !thread->recording))
        local.key = thread->gate + (thread->is_off      ? MODE_OFF
                                    : thread->recording ? thread->mode
                                                        : MODE_PAUSED);
}

void thread_flush(struct thread *thread) {
    if (thread_is_bound(thread)) {
        frame_note_thread(thread);
        frame_write(thread);
    }
    if (thread_is_bound(thread)) // or the write failed, and `record` may yet save the events
        frame_begin(thread);
}

static void make_room(struct thread *thread, uint32_t events) {
    if (thread->position - thread->block->start + events > MAX_FRAME_EVENTS ||
        thread->now - thread->base >= SLOT_TICK_LIMIT) {
        thread_flush(thread);
        thread->recording &= thread_is_bound(thread);
    }
}

static void emit_first_of(struct thread *thread, uint64_t event, uint32_t events) {
    if (thread->now < thread->base)
        thread->now = thread->base;
    if (thread->recording)
        make_room(thread, events);
    if (thread->recording)
        atomic_store_explicit(&thread->block->ring[thread->position++ % RING_SLOTS],
                              event | (thread->now - thread->base), memory_order_release);
}

void thread_emit(struct thread *thread, uint64_t event) {
    emit_first_of(thread, event, 1);
}

bool thread_reserve_depth(struct thread *thread, uint32_t depth) {
    if (depth <= thread->capacity && thread->calls)
        return true;
    uint32_t capacity = thread->capacity ? 2 * thread->capacity + 1 : FIRST_STACK_CAPACITY;
    struct call *calls = capacity <= MAX_DEPTH && !thread->is_off
                             ? kernel_allocate((capacity + 1) * sizeof *calls)
                             : NULL;
    if (!calls) {
        if (!thread->is_off)
            session_fail(capacity <= MAX_DEPTH ? -ENOMEM : -EOVERFLOW);
        thread->is_off = true;
        thread->recording = false;
        return false;
    }
    if (thread->calls) {
        // An interrupted hook may still touch the old stack, so only its pages are given back.
        memcpy(calls, thread->calls, (thread->capacity + 1) * sizeof *calls);
        KERNEL(SYS_madvise, thread->calls, (thread->capacity + 1) * sizeof *calls, MADV_DONTNEED);
    }
    thread->calls = calls;
    thread->capacity = capacity;
    return true;
}

void thread_enter(struct thread *thread, struct call call) {
    if (!thread_reserve_depth(thread, thread->depth + 1))
        return;
    uint32_t id = thread->recording ? registry_function(call.function) : 0;
    if (id)
        thread_emit(thread, slot_for(id));
    thread->calls[++thread->depth] = call;
}

// It stays in one frame with the entry that follows.
static void emit_resume(struct thread *thread, bool is_kept) {
    emit_first_of(thread, slot_for(is_kept ? CODE_CONTINUE : CODE_RESUME), 2);
}

void thread_resume_call(struct thread *thread, struct call call) {
    emit_resume(thread, false);
    thread_enter(thread, call);
}

void thread_leave_to(struct thread *thread, uint32_t depth, enum event_code code) {
    for (; thread->depth > depth; thread->depth--)
        thread_emit(thread, slot_for(code));
    if (thread->kept_calls > depth)
        thread->kept_calls = depth;
}

static void pause_recording(struct thread *thread) {
    thread_emit(thread, slot_for(CODE_PAUSE));
    if (thread->recording) {
        thread->kept_calls = thread->depth;
        thread->kept_spans = thread->span_count;
    }
    thread->recording = false;
}

// Enters the open calls and spans again, outermost first.
static void resume_recording(struct thread *thread) {
    uint32_t depth = thread->depth, span_count = thread->span_count;
    uint32_t known_spans = span_count < MAX_TOLD_SPANS ? span_count : MAX_TOLD_SPANS;
    for (uint32_t i = 0; i < known_spans; i++)
        thread->spans[i].depth = frame_span_depth(thread, i);
    thread->depth = thread->span_count = 0;
    thread->recording = !thread->is_off;
    while (thread->recording && (thread->depth < depth || thread->span_count < known_spans)) {
        const struct open_span *span = &thread->spans[thread->span_count];
        if (thread->span_count < known_spans && span->depth <= thread->depth) {
            emit_resume(thread, thread->span_count < thread->kept_spans);
            thread_emit(thread, slot_for(span->id));
            thread->span_count++;
        } else {
            emit_resume(thread, thread->depth < thread->kept_calls);
            thread_enter(thread, thread->calls[thread->depth + 1]);
        }
    }
    thread->depth = depth;
    thread->span_count = span_count;
}

static void replay_switches(struct thread *thread) {
    uint32_t *seen = &thread->block->switches;
    // What has left the history counts as paused.
    uint32_t missed = process.switches - *seen;
    if (missed > SWITCH_HISTORY) {
        thread->now = thread->base;
        pause_recording(thread);
        *seen = process.switches - SWITCH_HISTORY;
    }
    for (; *seen != process.switches; ++*seen) {
        bool active = process.active == (process.switches - *seen) % 2;
        thread->now = process.switch_ticks[*seen % SWITCH_HISTORY];
        if (active && !thread->recording)
            resume_recording(thread);
        else if (!active)
            pause_recording(thread);
    }
}

static void follow_process(struct thread *thread) {
    uint64_t now = thread->now;
    if (process.active)
        session_open_default();
    if (thread_is_bound(thread)) {
        replay_switches(thread);
    } else {
        thread->session = thread->kept_calls = thread->kept_spans = 0;
        thread->recording = false;
        // Open calls have been running since recording began, though the thread hears only now.
        if (thread->depth || thread->span_count)
            thread->now = process.active_since;
        else
            now = thread->now = timer_now();
        if (process.active && session_serial() && frame_bind(thread))
            resume_recording(thread);
    }
    thread->now = now;
    if (thread_is_bound(thread) && thread->block->facts.tick_ns && timer_mode() != MODE_SAMPLED)
        thread_flush(thread); // a frame has one clock
    thread->mode = timer_mode();
    thread->gate = process_page.gate;
    thread->recording &= thread_is_bound(thread);
}

void thread_catch_up(struct thread *thread) {
    thread_reserve_depth(thread, 0);
    if (thread->gate != process_page.gate) {
        process_lock();
        follow_process(thread);
        process_unlock();
    }
    if (thread->recording && thread->now < thread->base && timer_now() >= thread->base)
        thread->now = thread->base;
    if (thread->recording) // a clock that has really gone back needs a new base
        make_room(thread, ROOM_FOR_A_JOB);
}
