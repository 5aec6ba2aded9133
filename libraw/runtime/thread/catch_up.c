#include "libraw/runtime/thread/catch_up.h"

#include <string.h>

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/frame.h"

enum { ROOM_FOR_A_JOB = 8 };

static void pause_recording(struct thread *thread) {
    thread_emit(thread, slot_for(CODE_PAUSE));
    if (thread_is_recording(thread)) {
        thread->kept_calls = thread->depth;
        thread->kept_spans = thread->span_count;
        thread->state = THREAD_PAUSED;
    }
}

// Enters the open calls and spans again, outermost first.
static void resume_recording(struct thread *thread) {
    if (thread->state != THREAD_PAUSED)
        return;
    uint32_t depth = thread->depth, span_count = thread->span_count;
    uint32_t known_spans = span_count < MAX_STORED_SPANS ? span_count : MAX_STORED_SPANS;
    for (uint32_t i = 0; i < known_spans; i++)
        thread->spans[i].depth = thread_span_depth(thread, i);
    thread->depth = thread->span_count = 0;
    thread->state = THREAD_RECORDING;
    while (thread_is_recording(thread) &&
           (thread->depth < depth || thread->span_count < known_spans)) {
        const struct open_span *span = &thread->spans[thread->span_count];
        bool is_span = thread->span_count < known_spans && span->depth <= thread->depth;
        bool is_kept =
            is_span ? thread->span_count < thread->kept_spans : thread->depth < thread->kept_calls;
        thread_emit_resume(thread, is_kept ? CODE_CONTINUE : CODE_RESUME);
        if (is_span) {
            thread_emit(thread, slot_for(span->id));
            thread->span_count++;
        } else {
            thread_enter(thread, thread->calls[thread->depth + 1]);
        }
    }
    thread->depth = depth;
    thread->span_count = span_count;
}

static void replay_switches(struct thread *thread, const struct switches *switches) {
    uint64_t now = thread->now;
    // What has left the history counts as paused.
    if (switches->count - thread->block->switches > SWITCH_HISTORY) {
        thread->now = thread->base;
        pause_recording(thread);
        thread->block->switches = switches->count - SWITCH_HISTORY;
    }
    for (uint32_t seen; (seen = thread->block->switches) != switches->count;) {
        thread->now = switches->ticks[seen % SWITCH_HISTORY];
        if (switches->is_on == (switches->count - seen) % 2)
            resume_recording(thread);
        else
            pause_recording(thread);
        thread->block->switches = seen + 1;
    }
    thread->now = now;
}

static void join_session(struct thread *thread, const struct switches *switches, uint32_t serial) {
    uint64_t now = thread->now;
    thread->kept_calls = thread->kept_spans = 0;
    // Open calls have been running since recording began, though the thread hears only now.
    if (thread->depth || thread->span_count)
        thread->now = switches->on_since;
    else
        now = thread->now = timer_now();
    if (switches->is_on && frame_bind(thread, serial, switches->count))
        resume_recording(thread);
    thread->now = now;
}

// Works from a copy, since emitting may need the lock. If the process changes again meanwhile, the
// gate that is taken here is out of date, and the thread comes back.
static void follow_process(struct thread *thread) {
    process_lock();
    // A paused process needs its spool too, for the recorder and `fprof ctl` to find it.
    if (process.switches.is_on || process.under_record)
        session_open_default();
    thread->gate = gate_now();
    process_follow_run();
    struct switches switches = process.switches;
    uint32_t serial = session_serial();
    thread->clock_mode = timer_mode();
    process_unlock();

    thread_check_session(thread);
    if (thread_has_block(thread))
        replay_switches(thread, &switches);
    else if (thread->state == THREAD_UNBOUND)
        join_session(thread, &switches, serial);
    if (thread_has_block(thread) && thread->block->facts.tick_ns &&
        thread->clock_mode != MODE_SAMPLED)
        thread_flush(thread); // a frame has one clock
}

void thread_catch_up(struct thread *thread) {
    thread_reserve_depth(thread, 0);
    if (thread->gate != gate_now())
        follow_process(thread);
    // If the clock has really gone back, the frame needs a new base, and making room gives it one.
    if (thread_is_recording(thread) && thread->now < thread->base && timer_now() >= thread->base)
        thread->now = thread->base;
    thread_make_room(thread, ROOM_FOR_A_JOB);
}

void thread_catch_up_if_bound(struct thread *thread) {
    if (thread_is_bound(thread))
        thread_catch_up(thread);
}
