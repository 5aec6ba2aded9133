#include "libraw/reader/ordering.h"

// The hook time that a function has not yet paid is forgotten at a seam, so seams cost a little
// accuracy; but a seek must decode from the seam before it. Under the sampled clock a function
// pays only when a tick lands on it, which takes much longer.
enum { SEAM_EVENTS_LOG = 20, SAMPLED_SEAM_EVENTS_LOG = 23 };

static int by_thread_and_position(const void *first, const void *second) {
    const struct frame_place *a = first, *b = second;
    return COMPARE(a->thread, b->thread) ?: COMPARE(a->first_event, b->first_event)
        ?: COMPARE(a->source, b->source) ?: COMPARE(a->offset, b->offset);
}

static int by_start(const void *first, const void *second) {
    const struct thread *a = first, *b = second;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->first_frame, b->first_frame)
        ?: COMPARE(a->process, b->process) ?: COMPARE(a->tid, b->tid);
}

// Some threads have events from before the time up to which others have lost theirs. Counting
// those would give figures of no one period, so every thread starts at that time.
static void start_after_dropped(const struct dump *dump, struct thread *thread) {
    uint32_t run = dump->processes.items[thread->process].run;
    if (run == NO_INDEX || !dump->runs.items[run].dropped_before_ns)
        return;
    uint64_t kept_ns = dump->runs.items[run].dropped_before_ns + thread->clock_offset_ns;
    thread->has_dropped = thread->start_ns <= kept_ns + DROPPED_SLACK_NS;
    if (thread->has_dropped)
        thread->cpu_ns = thread->wall_ns = 0;
    thread->start_ns = MAXIMUM(thread->start_ns, kept_ns);
    thread->alive_ns = MAXIMUM(thread->alive_ns, kept_ns);
}

// A running thread's frames reach the dump out of order, and its blocks are not all read at one
// instant. So a frame that began meanwhile may come without the one before it, which is not lost.
static void end_before_late_gap(const struct dump *dump, struct thread *thread) {
    enum { LONGEST_COPY_MS = 600000 };
    const struct process *process = &dump->processes.items[thread->process];
    if (process->ending != ENDING_LIVE && process->ending != ENDING_SNAPSHOT)
        return;
    uint64_t next_event = 0, alive_ns = thread->start_ns;
    for (uint32_t i = 0; i < thread->frame_count; i++) {
        const struct frame_place *frame = &dump->frames.items[thread->first_frame + i];
        bool is_late = frame->start_ms - process->copied_ms < LONGEST_COPY_MS;
        if (is_late && frame->first_event > next_event && (i || !thread->has_dropped)) {
            thread->frame_count = i;
            thread->event_count = next_event;
            thread->alive_ns = alive_ns;
        }
        next_event = MAXIMUM(next_event, frame->first_event + frame->event_count);
        alive_ns = MAXIMUM(alive_ns, frame->end_ns);
    }
}

static void mark_frames(struct dump *dump, const struct thread *thread) {
    uint64_t next_event = 0, seam_event = 0;
    bool has_lows = true; // every frame so far
    for (uint32_t i = 0; i < thread->frame_count; i++) {
        struct frame_place *frame = &dump->frames.items[thread->first_frame + i];
        int shift = frame->is_sampled ? SAMPLED_SEAM_EVENTS_LOG : SEAM_EVENTS_LOG;
        has_lows &= frame->has_lows;
        frame->has_lows = has_lows;
        frame->end_ns = MAXIMUM(frame->end_ns, thread->start_ns) - dump->origin_ns;
        frame->is_fresh = frame->first_event >= next_event;
        frame->needs_previous |= frame->first_event != next_event;
        frame->is_seam =
            i && has_lows && frame->is_fresh && frame->first_event >> shift > seam_event >> shift;
        if (frame->is_seam || !i)
            seam_event = frame->first_event;
        next_event = MAXIMUM(next_event, frame->first_event + frame->event_count);
    }
}

void dump_order(struct dump *dump) {
    ARRAY_SORT(dump->frames, by_thread_and_position);
    for (uint32_t i = (uint32_t)dump->frames.count; i--;) {
        struct thread *thread = &dump->threads.items[dump->frames.items[i].thread];
        thread->first_frame = i;
        thread->frame_count++;
    }
    ARRAY_EACH(thread, dump->threads) {
        start_after_dropped(dump, thread);
        end_before_late_gap(dump, thread);
    }
    ARRAY_SORT(dump->threads, by_start);
    dump->origin_ns = dump->threads.count ? dump->threads.items[0].start_ns : 0;
    ARRAY_EACH(place, dump->cpu_records)
        place->clock_offset_ns -= dump->origin_ns;
    ARRAY_EACH(thread, dump->threads) {
        mark_frames(dump, thread);
        thread->start_ns -= dump->origin_ns;
        thread->alive_ns -= dump->origin_ns;
        thread->clock_offset_ns -= dump->origin_ns;
        dump->duration_ns = MAXIMUM(dump->duration_ns, thread->alive_ns);
    }
}
