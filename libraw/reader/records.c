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
    uint32_t index = records_find_process(records, source, key, pid, name);
    struct process *process = &records->dump->processes.items[index];
    process->parent_pid = parent_pid;
    process->command = command;
    process->clock_stalled |= clock_stalled != 0;
    if (!ending_is_final(process->ending) || ending == ENDING_CUT) {
        process->ending = ending;
        process->ending_code = ending_code;
        process->copied_ms = ending == ENDING_SNAPSHOT ? ending_code : records->opened_ms;
    }
    add_metadata(records, &bytes);
    records->frames_stated = unpacker_left(&bytes) ? unpack_varint(&bytes) : 0;
    return !bytes.failed;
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

bool records_note_dropped(struct records *records, uint64_t before_ns) {
    struct dump *dump = records->dump;
    if (before_ns > MAX_TIME_NS || records->run == NO_INDEX)
        return false;
    struct run *run = &dump->runs.items[records->run];
    run->dropped_before_ns = MAXIMUM(run->dropped_before_ns, before_ns);
    dump->has_dropped = true;
    if (before_ns > run->monotonic_ns)
        dump->dropped_ns = MAXIMUM(dump->dropped_ns, before_ns - run->monotonic_ns);
    return true;
}

static bool add_dropped(struct records *records, struct unpacker bytes) {
    uint64_t before_ns = unpack_varint(&bytes);
    return !bytes.failed && records_note_dropped(records, before_ns);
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
        return records_add_events(records, source, offset, record);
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
