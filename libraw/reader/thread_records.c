#include "libraw/reader/thread_records.h"

uint32_t records_find_process(struct records *records, uint32_t source, uint64_t key, uint32_t pid,
                              const char *name) {
    struct dump *dump = records->dump;
    uint32_t index =
        index_map_add(&records->processes, records->repeat, key, (uint32_t)dump->processes.count);
    if (index >= dump->processes.count)
        ARRAY_PUSH(
            dump->processes,
            (struct process){.pid = pid, .command = "", .source = source, .run = records->run});
    dump->processes.items[index].name = intern_text(&dump->texts, name);
    return index;
}

static uint32_t find_thread(struct records *records, uint32_t source) {
    struct dump *dump = records->dump;
    const struct events_head *head = &records->head;
    uint32_t process =
        records_find_process(records, source, head->process_key, head->pid, head->process_name);
    uint32_t index =
        index_map_add(&records->threads, process, head->thread_key, (uint32_t)dump->threads.count);
    if (index >= dump->threads.count)
        ARRAY_PUSH(dump->threads, (struct thread){.process = process,
                                                  .tid = head->tid,
                                                  .start_ns = UINT64_MAX,
                                                  .clock_offset_ns = records->clock_offset_ns});
    return index;
}

static void note_frame(struct records *records, struct thread *thread) {
    struct dump *dump = records->dump;
    const struct events_head *head = &records->head;
    thread->start_ns = MINIMUM(thread->start_ns, head->start_ns + thread->clock_offset_ns);
    thread->alive_ns = MAXIMUM(thread->alive_ns, head->alive_ns + thread->clock_offset_ns);
    dump->id_bound |= head->pid | head->tid | head->track_pid | head->track_tid;
    if (head->first_event + head->event_count >= thread->event_count) {
        thread->event_count = head->first_event + head->event_count;
        thread->name = intern_text(&dump->texts, head->thread_name);
    }
    if (head->wall_ns > thread->wall_ns) {
        thread->cpu_ns = head->cpu_ns;
        thread->wall_ns = head->wall_ns;
    }
}

static void note_clock(struct records *records) {
    struct dump *dump = records->dump;
    const struct events_head *head = &records->head;
    dump->clock.counter |= head->clock_source == CLOCK_SOURCE_COUNTER;
    dump->clock.monotonic |= head->clock_source == CLOCK_SOURCE_MONOTONIC;
    dump->clock.tick_ns = MAXIMUM(dump->clock.tick_ns, head->tick_ns);
    dump->clock.hook_cost = MAXIMUM(dump->clock.hook_cost, head->hook_cost);
    if (head->clock_source == CLOCK_SOURCE_COUNTER) {
        uint32_t ticks = records->run == NO_INDEX ? 0 : dump->runs.items[records->run].counter_step;
        // Less one tick, because a step of 24.5 ticks is seen as 24 or 25.
        uint64_t step_ns =
            ticks > 1 ? ticks_to_ns(ticks - 1, head->scale) + 1 : ticks_to_ns(1, head->scale);
        dump->clock.step_ns = MAXIMUM(dump->clock.step_ns, (uint32_t)step_ns);
    }
}

bool records_add_events(struct records *records, uint32_t source, uint64_t offset,
                        const struct record *record) {
    struct dump *dump = records->dump;
    const struct events_head *head = &records->head;
    if (!events_head_unpack(&records->head, record->head, dump, dump))
        return false;
    uint32_t thread = find_thread(records, source);
    note_frame(records, &dump->threads.items[thread]);
    bool is_listed_whole = head->depth <= MAX_STORED_STACK && head->spans.count < MAX_STORED_SPANS;
    ARRAY_PUSH(
        dump->frames,
        (struct frame_place){.offset = offset,
                             .first_event = head->first_event,
                             .end_ns = head->alive_ns + dump->threads.items[thread].clock_offset_ns,
                             .source = source,
                             .size = (uint32_t)record->frame_size,
                             .thread = thread,
                             .lowest_depth = head->lows.depth & MAX_DEPTH,
                             .event_count = (uint16_t)head->event_count,
                             .lowest_span_count = (uint16_t)head->lows.span_count,
                             .has_lows = head->has_lows,
                             .moves_spans = head->lows.moves_spans,
                             .starts_in_span = head->spans.count > 0,
                             .needs_previous = !is_listed_whole,
                             .is_sampled = head->tick_ns > 0,
                             .start_ms = (uint32_t)(head->start_ns / NS_PER_MS)});
    note_clock(records);
    dump->event_count += head->event_count;
    dump->has_marks |= head->marks_size != 0;
    return true;
}
