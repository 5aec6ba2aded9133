#include "libraw/reader/survey.h"

// Accidents waste about as much work as the file has bytes. False frames can waste any amount.
enum { WASTE_ALLOWED = 1 << 30, WASTE_PER_BYTE = 16 };

static const char *keep_string(struct survey *survey, struct unpacker *bytes, size_t limit) {
    return intern_text(&survey->dump->texts, unpack_string(bytes, limit));
}

static enum ending unpack_ending(struct unpacker *bytes) {
    uint32_t ending = unpack_u32(bytes);
    return ending < ENDINGS ? ending : ENDING_VANISHED;
}

static bool add_run(struct survey *survey, uint32_t source, struct unpacker bytes) {
    struct dump *dump = survey->dump;
    uint64_t key = unpack_varint(&bytes);
    struct run run = {.source = source};
    run.realtime_ns = unpack_varint(&bytes);
    run.monotonic_ns = unpack_varint(&bytes);
    run.end_ns = unpack_varint(&bytes);
    run.starved_ns = unpack_varint(&bytes);
    run.pid = unpack_u32(&bytes);
    run.ending = unpack_ending(&bytes);
    run.ending_code = unpack_u32(&bytes);
    run.host = keep_string(survey, &bytes, MAX_LABEL_BYTES);
    run.command = keep_string(survey, &bytes, MAX_PATH_BYTES);
    run.rank = "";
    if (unpacker_left(&bytes)) {
        unpack_varint(&bytes);
        run.has_recorder = unpack_u32(&bytes);
        run.rank = keep_string(survey, &bytes, MAX_LABEL_BYTES);
    }
    if (bytes.failed)
        return false;
    if (run.ending == ENDING_NONE && index_map_get(&survey->runs, survey->repeat, key) != NO_INDEX)
        survey->repeat++;
    uint32_t index = index_map_add(&survey->runs, survey->repeat, key, (uint32_t)dump->runs.count);
    if (index >= dump->runs.count)
        ARRAY_PUSH(dump->runs, run);
    run.dropped_before_ns = dump->runs.items[index].dropped_before_ns;
    dump->runs.items[index] = run;
    survey->run = index;
    survey->clock_offset_ns = run.realtime_ns - run.monotonic_ns;
    return true;
}

static uint32_t find_process(struct survey *survey, uint32_t source, uint64_t key, uint32_t pid,
                             const char *name) {
    struct dump *dump = survey->dump;
    uint32_t index =
        index_map_add(&survey->processes, survey->repeat, key, (uint32_t)dump->processes.count);
    if (index >= dump->processes.count)
        ARRAY_PUSH(
            dump->processes,
            (struct process){.pid = pid, .command = "", .source = source, .run = survey->run});
    dump->processes.items[index].name = intern_text(&dump->texts, name);
    return index;
}

static void add_metadata(struct survey *survey, struct unpacker *bytes) {
    struct dump *dump = survey->dump;
    while (unpack_varint(bytes)) {
        struct metadata pair = {.key = keep_string(survey, bytes, MAX_LABEL_BYTES)};
        pair.value = keep_string(survey, bytes, MAX_TEXT_BYTES);
        uint32_t index = index_map_add(&survey->metadata, 0, (uintptr_t)pair.key,
                                       (uint32_t)dump->metadata.count);
        if (index >= dump->metadata.count)
            ARRAY_PUSH(dump->metadata, pair);
        dump->metadata.items[index] = pair;
    }
}

static bool add_process(struct survey *survey, uint32_t source, struct unpacker bytes) {
    uint64_t key = unpack_varint(&bytes);
    uint32_t pid = unpack_u32(&bytes);
    const char *name = unpack_string(&bytes, MAX_LABEL_BYTES);
    uint32_t parent_pid = unpack_u32(&bytes);
    enum ending ending = unpack_ending(&bytes);
    uint32_t ending_code = unpack_u32(&bytes), clock_stalled = unpack_u32(&bytes);
    const char *command = keep_string(survey, &bytes, MAX_PATH_BYTES);
    if (bytes.failed)
        return false;
    uint32_t index = find_process(survey, source, key, pid, name);
    struct process *process = &survey->dump->processes.items[index];
    process->parent_pid = parent_pid;
    process->command = command;
    process->clock_stalled |= clock_stalled != 0;
    if (process->ending <= ENDING_LIVE || ending == ENDING_CUT) {
        process->ending = ending;
        process->ending_code = ending_code;
    }
    add_metadata(survey, &bytes);
    return !bytes.failed;
}

static uint32_t find_thread(struct survey *survey, uint32_t source) {
    struct dump *dump = survey->dump;
    const struct events_head *head = &survey->head;
    uint32_t process =
        find_process(survey, source, head->process_key, head->pid, head->process_name);
    uint32_t index =
        index_map_add(&survey->threads, process, head->thread_key, (uint32_t)dump->threads.count);
    if (index >= dump->threads.count)
        ARRAY_PUSH(dump->threads, (struct thread){.process = process,
                                                  .tid = head->tid,
                                                  .start_ns = UINT64_MAX,
                                                  .clock_offset_ns = survey->clock_offset_ns});
    struct thread *thread = &dump->threads.items[index];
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
    return index;
}

static bool add_events(struct survey *survey, uint32_t source, uint64_t offset,
                       const struct record *record) {
    struct dump *dump = survey->dump;
    const struct events_head *head = &survey->head;
    if (!events_head_unpack(&survey->head, record->head, dump, dump))
        return false;
    struct extent extent = {source,
                            find_thread(survey, source),
                            offset,
                            offset + record->frame_size,
                            head->first_event,
                            head->first_event + head->event_count};
    struct extent *last = dump->extents.count ? &ARRAY_LAST(dump->extents) : NULL;
    if (last && last->source == source && last->thread == extent.thread && last->end == offset &&
        last->end_event == extent.first_event) {
        last->end = extent.end;
        last->end_event = extent.end_event;
    } else {
        ARRAY_PUSH(dump->extents, extent);
    }
    dump->clock.counter |= head->clock_source == CLOCK_SOURCE_COUNTER;
    dump->clock.monotonic |= head->clock_source == CLOCK_SOURCE_MONOTONIC;
    dump->clock.tick_ns = MAXIMUM(dump->clock.tick_ns, head->tick_ns);
    dump->clock.hook_cost = MAXIMUM(dump->clock.hook_cost, head->hook_cost);
    dump->event_count += head->event_count;
    dump->has_marks |= head->marks_size != 0;
    return true;
}

static bool add_names(struct survey *survey, struct unpacker bytes) {
    struct stored_name stored = {.module = module_unpack(&bytes, survey->dump, survey->dump)};
    while (unpacker_left(&bytes)) {
        stored.name.address = unpack_varint(&bytes);
        stored.name.symbol = keep_string(survey, &bytes, MAX_SYMBOL_BYTES);
        stored.name.file = keep_string(survey, &bytes, MAX_PATH_BYTES);
        stored.name.line = unpack_u32(&bytes);
        if (bytes.failed || !*stored.name.symbol)
            continue;
        uint32_t index = index_map_add(&survey->names_by_place, stored.module, stored.name.address,
                                       (uint32_t)survey->names.count);
        if (index >= survey->names.count)
            ARRAY_PUSH(survey->names, stored);
        survey->names.items[index] = stored;
    }
    return !bytes.failed;
}

static bool add_skipped(struct survey *survey, struct unpacker bytes) {
    struct dump *dump = survey->dump;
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

static bool add_notice(struct survey *survey, uint32_t source, struct unpacker bytes) {
    struct dump *dump = survey->dump;
    uint32_t kind = unpack_u32(&bytes);
    struct notice notice = {kind < NOTICE_KINDS ? kind : NOTICE_OTHER, .source = source};
    notice.pid = unpack_u32(&bytes);
    notice.number = unpack_varint(&bytes);
    notice.subject = keep_string(survey, &bytes, MAX_PATH_BYTES);
    notice.reason = keep_string(survey, &bytes, MAX_TEXT_BYTES);
    if (bytes.failed)
        return false;
    bool is_summed = notice.kind == NOTICE_LOST_SAMPLES;
    const uint64_t identity[] = {notice.kind, notice.pid, is_summed ? 0 : notice.number,
                                 (uintptr_t)notice.subject, (uintptr_t)notice.reason};
    uint32_t index =
        index_map_add(&survey->notices, survey->run, hash_of(identity, sizeof identity),
                      (uint32_t)dump->notices.count);
    if (index >= dump->notices.count)
        ARRAY_PUSH(dump->notices, notice);
    else if (is_summed)
        dump->notices.items[index].number += notice.number;
    return true;
}

static bool add_dropped(struct survey *survey, struct unpacker bytes) {
    struct dump *dump = survey->dump;
    uint64_t before_ns = unpack_varint(&bytes);
    if (bytes.failed || survey->run == NO_INDEX)
        return false;
    struct run *run = &dump->runs.items[survey->run];
    run->dropped_before_ns = MAXIMUM(run->dropped_before_ns, before_ns);
    dump->has_dropped = true;
    if (before_ns > run->monotonic_ns)
        dump->dropped_ns = MAXIMUM(dump->dropped_ns, before_ns - run->monotonic_ns);
    return true;
}

static bool add_record(struct survey *survey, uint32_t source, uint64_t offset,
                       const struct record *record) {
    switch (record->kind) {
    case RECORD_RUN:
        return add_run(survey, source, record->head);
    case RECORD_PROCESS:
        return add_process(survey, source, record->head);
    case RECORD_EVENTS:
        return add_events(survey, source, offset, record);
    case RECORD_NAMES:
        return add_names(survey, record->head);
    case RECORD_SKIPPED:
        return add_skipped(survey, record->head);
    case RECORD_NOTICE:
        return add_notice(survey, source, record->head);
    case RECORD_DROPPED:
        return add_dropped(survey, record->head);
    case RECORD_CPU:
        ARRAY_PUSH(survey->dump->cpu_records,
                   (struct record_place){source, survey->run, offset, survey->clock_offset_ns});
        return true;
    default:
        return true;
    }
}

// A small file can inflate to any number of functions and names.
static bool check_limits(const struct survey *survey, const char *name, struct messages *messages) {
    const struct dump *dump = survey->dump;
    if (dump->functions.count > MAX_FUNCTIONS || survey->names.count > MAX_FUNCTIONS)
        return fail(messages, "%s has more than %d functions, which is the limit", name,
                    MAX_FUNCTIONS);
    size_t names_bytes = dump->texts.memory_bytes + dump->packed_modules.memory_bytes +
                         dump->packed_spans.memory_bytes;
    return names_bytes <= MAX_ALL_NAMES_BYTES ||
           fail(messages, "%s has more than %d MiB of names and paths, which is the limit", name,
                MAX_ALL_NAMES_BYTES >> 20);
}

bool survey_source(struct survey *survey, uint32_t index, bool is_live, struct messages *messages) {
    struct dump *dump = survey->dump;
    const struct source *source = &dump->sources.items[index];
    uint64_t limit = MINIMUM(source->size, MAX_LEADING_DAMAGE);
    uint64_t last_start = 0, last_end = 0; // of the last record that was taken
    uint64_t wasted_bytes = 0;
    bool has_records = false;
    survey->inflater.source = NULL; // the sources may have moved
    for (uint64_t offset = 0; offset < limit;) {
        struct record record;
        bool intact = inflate_record(&survey->inflater, source, offset, &survey->content, &record);
        if (intact && record.version > FORMAT_VERSION)
            return fail(messages,
                        "%s has dump format version %u, but this fprof reads up to version %d; "
                        "use a newer fprof",
                        source->name, record.version, FORMAT_VERSION);
        intact = intact && add_record(survey, index, offset, &record);
        if (!check_limits(survey, source->name, messages))
            return false;
        if (intact) {
            if (offset > last_end)
                findings_add_damage(&dump->at_open,
                                    (struct damage){index, last_end, offset - last_end});
            last_start = offset;
            last_end = offset += record.frame_size;
            has_records |= record.version != 0;
            limit = has_records ? source->size : limit;
        } else if ((wasted_bytes += survey->inflater.claimed_bytes) >
                   WASTE_ALLOWED + WASTE_PER_BYTE * offset) {
            break; // the rest counts as damaged
        } else {
            // Padding that was cut short claims the frames after it, so the search starts in it.
            uint64_t from = offset == last_end ? last_start : offset;
            last_start = offset;
            offset = inflater_find_frame(&survey->inflater, source, from + 1, limit);
        }
    }
    if (!has_records && source->size && !is_live)
        return fail(messages, "%s is not an fprof dump, or none of it is intact", source->name);
    if (last_end < source->size && !is_live)
        findings_add_damage(&dump->at_open,
                            (struct damage){index, last_end, source->size - last_end});
    return true;
}

static int by_thread_and_position(const void *first, const void *second) {
    const struct extent *a = first, *b = second;
    return COMPARE(a->thread, b->thread) ?: COMPARE(a->first_event, b->first_event)
        ?: COMPARE(a->source, b->source) ?: COMPARE(a->offset, b->offset);
}

static int by_start(const void *first, const void *second) {
    const struct thread *a = first, *b = second;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->first_extent, b->first_extent);
}

static void order_threads(struct dump *dump) {
    ARRAY_SORT(dump->extents, by_thread_and_position);
    for (uint32_t i = (uint32_t)dump->extents.count; i--;) {
        struct thread *thread = &dump->threads.items[dump->extents.items[i].thread];
        thread->first_extent = i;
        thread->extent_count++;
    }
    ARRAY_SORT(dump->threads, by_start);
    dump->origin_ns = dump->threads.count ? dump->threads.items[0].start_ns : 0;
    ARRAY_EACH(place, dump->cpu_records)
        place->clock_offset_ns -= dump->origin_ns;
    ARRAY_EACH(thread, dump->threads) {
        thread->start_ns -= dump->origin_ns;
        thread->alive_ns -= dump->origin_ns;
        thread->clock_offset_ns -= dump->origin_ns;
        dump->duration_ns = MAXIMUM(dump->duration_ns, thread->alive_ns);
    }
}

void survey_finish(struct survey *survey) {
    struct dump *dump = survey->dump;
    order_threads(dump);
    ARRAY_EACH(stored, survey->names) {
        uint32_t index =
            index_map_get(&dump->functions_by_place, stored->module, stored->name.address);
        if (index != NO_INDEX) {
            struct function *function = &dump->functions.items[index];
            function->name = stored->name.symbol;
            function->file = *stored->name.file ? stored->name.file : NULL;
            function->line = stored->name.line;
        }
    }
    inflater_free(&survey->inflater);
    free(survey->content.items);
    events_head_free(&survey->head);
    index_map_free(&survey->runs);
    index_map_free(&survey->processes);
    index_map_free(&survey->threads);
    index_map_free(&survey->metadata);
    index_map_free(&survey->names_by_place);
    index_map_free(&survey->notices);
    free(survey->names.items);
}
