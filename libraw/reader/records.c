#include "libraw/reader/records.h"

static const char *keep_string(struct records *records, struct unpacker *bytes, size_t limit) {
    return intern_text(&records->dump->texts, unpack_string(bytes, limit));
}

static enum ending unpack_ending(struct unpacker *bytes) {
    uint32_t ending = unpack_u32(bytes);
    return ending < ENDINGS ? ending : ENDING_VANISHED;
}

static bool add_run(struct records *records, uint32_t source, struct unpacker bytes) {
    struct dump *dump = records->dump;
    uint64_t key = unpack_varint(&bytes);
    struct run run = {.source = source};
    run.realtime_ns = unpack_varint(&bytes);
    run.monotonic_ns = unpack_varint(&bytes);
    run.end_ns = unpack_varint(&bytes);
    run.starved_ns = unpack_varint(&bytes);
    run.pid = unpack_u32(&bytes);
    run.ending = unpack_ending(&bytes);
    run.ending_code = unpack_u32(&bytes);
    run.host = keep_string(records, &bytes, MAX_LABEL_BYTES);
    run.command = keep_string(records, &bytes, MAX_PATH_BYTES);
    run.rank = run.job = "";
    if (unpacker_left(&bytes)) {
        records->frames_stated = unpack_varint(&bytes);
        run.has_recorder = unpack_u32(&bytes);
        run.rank = keep_string(records, &bytes, MAX_LABEL_BYTES);
        run.cpu_ns = unpack_varint(&bytes);
        run.job = keep_string(records, &bytes, MAX_LABEL_BYTES);
        run.counter_step = unpack_at_most(&bytes, UINT16_MAX);
    }
    if (bytes.failed || run.realtime_ns > MAX_TIME_NS || run.monotonic_ns > MAX_TIME_NS)
        return false;
    if (run.ending == ENDING_NONE &&
        index_map_get(&records->runs, records->repeat, key) != NO_INDEX)
        records->repeat++;
    uint32_t index =
        index_map_add(&records->runs, records->repeat, key, (uint32_t)dump->runs.count);
    if (index >= dump->runs.count)
        ARRAY_PUSH(dump->runs, run);
    run.dropped_before_ns = dump->runs.items[index].dropped_before_ns;
    dump->runs.items[index] = run;
    records->run = index;
    // A machine cannot have started before 1970, and so no time is negative.
    records->clock_offset_ns = run.realtime_ns - MINIMUM(run.monotonic_ns, run.realtime_ns);
    return true;
}

static uint32_t find_process(struct records *records, uint32_t source, uint64_t key, uint32_t pid,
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

static void add_metadata(struct records *records, struct unpacker *bytes) {
    struct dump *dump = records->dump;
    while (unpack_varint(bytes)) {
        struct metadata pair = {.key = keep_string(records, bytes, MAX_LABEL_BYTES)};
        pair.value = keep_string(records, bytes, MAX_TEXT_BYTES);
        uint32_t index = index_map_add(&records->metadata, 0, (uintptr_t)pair.key,
                                       (uint32_t)dump->metadata.count);
        if (index >= dump->metadata.count)
            ARRAY_PUSH(dump->metadata, pair);
        dump->metadata.items[index] = pair;
    }
}

static bool add_process(struct records *records, uint32_t source, struct unpacker bytes) {
    uint64_t key = unpack_varint(&bytes);
    uint32_t pid = unpack_u32(&bytes);
    const char *name = unpack_string(&bytes, MAX_LABEL_BYTES);
    uint32_t parent_pid = unpack_u32(&bytes);
    enum ending ending = unpack_ending(&bytes);
    uint32_t ending_code = unpack_u32(&bytes), clock_stalled = unpack_u32(&bytes);
    const char *command = keep_string(records, &bytes, MAX_PATH_BYTES);
    if (bytes.failed)
        return false;
    uint32_t index = find_process(records, source, key, pid, name);
    struct process *process = &records->dump->processes.items[index];
    process->parent_pid = parent_pid;
    process->command = command;
    process->clock_stalled |= clock_stalled != 0;
    if (!ending_is_final(process->ending) || ending == ENDING_CUT) {
        process->ending = ending;
        process->ending_code = ending_code;
    }
    add_metadata(records, &bytes);
    records->frames_stated = unpacker_left(&bytes) ? unpack_varint(&bytes) : 0;
    return !bytes.failed;
}

static uint32_t find_thread(struct records *records, uint32_t source) {
    struct dump *dump = records->dump;
    const struct events_head *head = &records->head;
    uint32_t process =
        find_process(records, source, head->process_key, head->pid, head->process_name);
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

static bool add_events(struct records *records, uint32_t source, uint64_t offset,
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
                             .lowest_depth = head->lows.depth,
                             .event_count = (uint16_t)head->event_count,
                             .lowest_span_count = (uint16_t)head->lows.span_count,
                             .has_lows = head->has_lows,
                             .moves_spans = head->lows.moves_spans,
                             .starts_in_span = head->spans.count > 0,
                             .needs_previous = !is_listed_whole,
                             .is_sampled = head->tick_ns > 0,
                             .is_late = head->start_ns >= records->opening_from_ns &&
                                        head->start_ns < records->opening_to_ns});
    note_clock(records);
    dump->event_count += head->event_count;
    dump->has_marks |= head->marks_size != 0;
    return true;
}

static bool add_names(struct records *records, struct unpacker bytes) {
    struct stored_name stored = {.module = module_unpack(&bytes, records->dump, records->dump)};
    while (unpacker_left(&bytes)) {
        stored.name.address = unpack_varint(&bytes);
        stored.name.symbol = keep_string(records, &bytes, MAX_SYMBOL_BYTES);
        stored.name.file = keep_string(records, &bytes, MAX_PATH_BYTES);
        stored.name.line = unpack_u32(&bytes);
        if (bytes.failed || !*stored.name.symbol)
            continue;
        uint32_t index = index_map_add(&records->names_by_place, stored.module, stored.name.address,
                                       (uint32_t)records->names.count);
        if (index >= records->names.count)
            ARRAY_PUSH(records->names, stored);
        records->names.items[index] = stored;
    }
    return !bytes.failed;
}

static bool add_skipped(struct records *records, struct unpacker bytes) {
    struct dump *dump = records->dump;
    uint32_t reason = unpack_u32(&bytes);
    uint32_t module = unpack_varint(&bytes) ? module_unpack(&bytes, dump, dump) : NO_INDEX;
    for (uint32_t left = unpack_u32(&bytes); left; left--) {
        uint64_t address = unpack_varint(&bytes);
        uint32_t index = bytes.failed ? NO_INDEX : function_add(dump, module, address);
        if (index == NO_INDEX)
            return false;
        dump->functions.items[index].skipped = reason == SKIP_PATTERN ? reason : SKIP_OVERHEAD;
        dump->has_skipped = true;
    }
    return !bytes.failed;
}

static bool add_notice(struct records *records, uint32_t source, struct unpacker bytes) {
    struct dump *dump = records->dump;
    uint32_t kind = unpack_u32(&bytes);
    struct notice notice = {kind < NOTICE_KINDS ? kind : NOTICE_OTHER, .source = source};
    notice.pid = unpack_u32(&bytes);
    notice.number = unpack_varint(&bytes);
    notice.subject = keep_string(records, &bytes, MAX_PATH_BYTES);
    notice.reason = keep_string(records, &bytes, MAX_TEXT_BYTES);
    if (bytes.failed)
        return false;
    bool is_summed = notice.kind == NOTICE_LOST_SAMPLES;
    const uint64_t identity[] = {notice.kind, notice.pid, is_summed ? 0 : notice.number,
                                 (uintptr_t)notice.subject, (uintptr_t)notice.reason};
    uint32_t index =
        index_map_add(&records->notices, records->run, hash_of(identity, sizeof identity),
                      (uint32_t)dump->notices.count);
    if (index >= dump->notices.count)
        ARRAY_PUSH(dump->notices, notice);
    else if (is_summed)
        dump->notices.items[index].number += notice.number;
    return true;
}

static bool add_dropped(struct records *records, struct unpacker bytes) {
    struct dump *dump = records->dump;
    uint64_t before_ns = unpack_varint(&bytes);
    if (bytes.failed || before_ns > MAX_TIME_NS || records->run == NO_INDEX)
        return false;
    struct run *run = &dump->runs.items[records->run];
    run->dropped_before_ns = MAXIMUM(run->dropped_before_ns, before_ns);
    dump->has_dropped = true;
    if (before_ns > run->monotonic_ns)
        dump->dropped_ns = MAXIMUM(dump->dropped_ns, before_ns - run->monotonic_ns);
    return true;
}

bool records_add(struct records *records, uint32_t source, uint64_t offset,
                 const struct record *record) {
    records->frames_stated = 0;
    switch (record->kind) {
    case RECORD_RUN:
        return add_run(records, source, record->head);
    case RECORD_PROCESS:
        return add_process(records, source, record->head);
    case RECORD_EVENTS:
        return add_events(records, source, offset, record);
    case RECORD_NAMES:
        return add_names(records, record->head);
    case RECORD_SKIPPED:
        return add_skipped(records, record->head);
    case RECORD_NOTICE:
        return add_notice(records, source, record->head);
    case RECORD_DROPPED:
        return add_dropped(records, record->head);
    case RECORD_CPU:
        ARRAY_PUSH(records->dump->cpu_records,
                   (struct record_place){source, records->run, offset, records->clock_offset_ns});
        return true;
    default:
        return true;
    }
}

void records_finish(struct records *records) {
    struct dump *dump = records->dump;
    ARRAY_EACH(stored, records->names) {
        uint32_t index =
            index_map_get(&dump->functions_by_place, stored->module, stored->name.address);
        if (index != NO_INDEX) {
            struct function *function = &dump->functions.items[index];
            function->name = stored->name.symbol;
            function->file = *stored->name.file ? stored->name.file : NULL;
            function->line = stored->name.line;
        }
    }
    events_head_free(&records->head);
    index_map_free(&records->runs);
    index_map_free(&records->processes);
    index_map_free(&records->threads);
    index_map_free(&records->metadata);
    index_map_free(&records->names_by_place);
    index_map_free(&records->notices);
    free(records->names.items);
}
