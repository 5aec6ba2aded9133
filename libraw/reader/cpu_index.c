#include "libraw/reader/cpu_index.h"

#include "libraw/format/cpu_record.h"
#include "libraw/reader/cpu_lives.h"
#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"

// Low enough that no sum of times overflows. A record lasts as long as `record` was held up.
#define MAX_CPU_TIME_NS (UINT64_C(1) << 61)
#define MAX_RECORD_SPAN_NS (UINT64_C(1) << 52)

enum { INDEX_BYTES_PER_BYTE = 32 };

struct indexer {
    struct dump *dump;
    struct index_map traced_by_content; // modules that have traced functions
    bool *is_traced;                    // for each module that was known before
    size_t known_modules;
    index_array modules; // of the record
    ARRAY(struct cpu_life) lives;
    struct index_map lives_by_number;
};

static uint64_t content_key(const struct module_identity *module) {
    const uint64_t facts[] = {module->file_size, module->mtime_ns};
    return module->build_id_size ? hash_of(module->build_id, module->build_id_size)
                                 : hash_of(facts, sizeof facts);
}

static void list_traced_modules(struct indexer *indexer) {
    const struct dump *dump = indexer->dump;
    indexer->known_modules = dump->modules.count;
    indexer->is_traced = allocate_zeroed(dump->modules.count, sizeof *indexer->is_traced);
    ARRAY_EACH(function, dump->functions) {
        if (function->module == NO_INDEX || indexer->is_traced[function->module])
            continue;
        const struct module_identity *module = &dump->modules.items[function->module];
        indexer->is_traced[function->module] = true;
        if (module->build_id_size || module->file_size)
            index_map_add(&indexer->traced_by_content, 0, content_key(module), function->module);
    }
}

// The kernel names a file by its real path, and the runtime as it was loaded, perhaps by a link.
static uint32_t as_traced(const struct indexer *indexer, uint32_t module) {
    if (module < indexer->known_modules && indexer->is_traced[module])
        return module;
    uint32_t traced = index_map_get(&indexer->traced_by_content, 0,
                                    content_key(&indexer->dump->modules.items[module]));
    return traced == NO_INDEX ? module : traced;
}

static uint64_t unpack_up_to(struct unpacker *bytes, uint64_t limit) {
    uint64_t value = unpack_varint(bytes);
    if (value > limit)
        unpacker_fail(bytes);
    return bytes->failed ? 0 : value;
}

static bool unpack_entries(struct indexer *indexer, struct unpacker *bytes) {
    struct dump *dump = indexer->dump;
    indexer->modules.count = 0;
    for (uint32_t left = unpack_at_most(bytes, MAX_CPU_RECORD_EVENTS); left; left--) {
        uint32_t module = module_unpack(bytes, dump, dump);
        if (module == NO_INDEX)
            return false;
        ARRAY_PUSH(indexer->modules, as_traced(indexer, module));
    }
    for (uint32_t left = unpack_at_most(bytes, MAX_CPU_RECORD_EVENTS); left; left--) {
        uint32_t tag = unpack_at_most(bytes, (uint32_t)indexer->modules.count + TAG_NO_MODULE);
        uint64_t address = unpack_varint(bytes);
        if (bytes->failed || tag < TAG_NO_MODULE)
            return false;
        size_t known = dump->functions.count;
        uint32_t module =
            tag == TAG_NO_MODULE ? NO_INDEX : indexer->modules.items[tag - FIRST_MODULE_TAG];
        uint32_t function = function_add(dump, module, address);
        if (function == NO_INDEX)
            return false;
        dump->functions.items[function].is_sampled |= function == known;
        if (module != NO_INDEX && strcmp(dump->modules.items[module].path, VDSO_PATH) == 0)
            dump->cpu.vdso = function;
        ARRAY_PUSH(dump->cpu.entries, function);
    }
    return !bytes->failed;
}

static uint64_t dropped_before_ns(const struct dump *dump, uint32_t run) {
    return run == NO_INDEX ? 0 : dump->runs.items[run].dropped_before_ns;
}

// A thread that sleeps for a day is in every record, but needs only one piece.
static bool extend_idle_piece(struct cpu_piece *last, const struct cpu_piece *next) {
    if (last->body_size || next->body_size || last->state != next->state ||
        last->to_ns != next->from_ns)
        return false;
    last->to_ns = next->to_ns;
    return true;
}

static void add_piece(struct indexer *indexer, uint32_t number, struct cpu_life seen,
                      struct cpu_piece piece) {
    if (piece.from_ns < dropped_before_ns(indexer->dump, seen.run))
        seen.running_ns = seen.sampled_ns = 0;
    piece.life =
        index_map_add(&indexer->lives_by_number, seen.run, number, (uint32_t)indexer->lives.count);
    if (piece.life == indexer->lives.count) {
        seen.share = (struct cpu_share){.from_ns = piece.from_ns, .to_ns = piece.to_ns};
        ARRAY_PUSH(indexer->lives, seen);
    } else {
        struct cpu_life *life = &indexer->lives.items[piece.life];
        life->name = seen.name;
        life->process_name = seen.process_name;
        life->running_ns += seen.running_ns;
        life->sampled_ns += seen.sampled_ns;
        life->share.from_ns = MINIMUM(life->share.from_ns, piece.from_ns);
        life->share.to_ns = MAXIMUM(life->share.to_ns, piece.to_ns);
        if (extend_idle_piece(&indexer->dump->cpu.pieces.items[life->last_piece], &piece))
            return;
    }
    indexer->lives.items[piece.life].last_piece = (uint32_t)indexer->dump->cpu.pieces.count;
    ARRAY_PUSH(indexer->dump->cpu.pieces, piece);
}

static bool add_record(struct indexer *indexer, uint32_t index, const struct record *record) {
    struct dump *dump = indexer->dump;
    const struct record_place *place = &dump->cpu_records.items[index];
    struct unpacker bytes = record->head;
    uint64_t from_ns = unpack_up_to(&bytes, MAX_CPU_TIME_NS);
    uint64_t span_ns = unpack_up_to(&bytes, MAX_RECORD_SPAN_NS);
    struct cpu_piece piece = {.record = index,
                              .period_ns = unpack_at_most(&bytes, MAX_CPU_PERIOD_NS),
                              .first_entry = (uint32_t)dump->cpu.entries.count};
    if (piece.period_ns < MIN_CPU_PERIOD_NS || unpacker_left(&record->body) > MAX_CPU_BODY_BYTES ||
        !unpack_entries(indexer, &bytes))
        return false;
    piece.entry_count = (uint32_t)dump->cpu.entries.count - piece.first_entry;
    dump->cpu.period_ns = MAXIMUM(dump->cpu.period_ns, piece.period_ns);
    for (uint32_t left = unpack_at_most(&bytes, MAX_CPU_RECORD_TRACKS); left; left--) {
        struct cpu_life life = {place->run, place->source,
                                .clock_offset_ns = place->clock_offset_ns};
        uint32_t number = unpack_u32(&bytes);
        life.pid = unpack_u32(&bytes);
        life.process_name = intern_text(&dump->texts, unpack_string(&bytes, MAX_LABEL_BYTES));
        life.tid = unpack_u32(&bytes);
        life.name = intern_text(&dump->texts, unpack_string(&bytes, MAX_LABEL_BYTES));
        piece.from_ns = from_ns + unpack_up_to(&bytes, span_ns);
        piece.to_ns = piece.from_ns + unpack_up_to(&bytes, from_ns + span_ns - piece.from_ns);
        piece.state = unpack_at_most(&bytes, CPU_STATES - 1);
        life.running_ns = unpack_up_to(&bytes, piece.to_ns - piece.from_ns);
        life.sampled_ns = (uint64_t)unpack_at_most(&bytes, MAX_CPU_RECORD_EVENTS) * piece.period_ns;
        piece.body_offset += piece.body_size;
        piece.body_size =
            unpack_at_most(&bytes, (uint32_t)unpacker_left(&record->body) - piece.body_offset);
        if (bytes.failed)
            return false;
        add_piece(indexer, number, life, piece);
    }
    return !bytes.failed;
}

// A small file can inflate to any number of entries and tracks. No true one comes near this.
static bool has_room(const struct indexer *indexer) {
    const struct dump *dump = indexer->dump;
    size_t bytes = dump->cpu.entries.count * sizeof *dump->cpu.entries.items +
                   dump->cpu.pieces.count * sizeof *dump->cpu.pieces.items +
                   indexer->lives.count * (sizeof(struct cpu_life) + sizeof(struct thread)) +
                   dump->texts.memory_bytes + dump->packed_modules.memory_bytes;
    return bytes <= MAX_ALL_NAMES_BYTES + INDEX_BYTES_PER_BYTE * dump->size;
}

static void add_records(struct indexer *indexer) {
    struct dump *dump = indexer->dump;
    struct inflater inflater = {0};
    byte_array content = {0};
    for (uint32_t i = 0; i < dump->cpu_records.count; i++) {
        const struct record_place *place = &dump->cpu_records.items[i];
        struct record record;
        if (!inflate_record(&inflater, &dump->sources.items[place->source], place->offset, &content,
                            &record) ||
            !has_room(indexer) || !add_record(indexer, i, &record))
            findings_add_damage(&dump->at_open,
                                (struct damage){place->source, place->offset, record.frame_size});
    }
    inflater_free(&inflater);
    free(content.items);
}

static int by_life_and_time(const void *first, const void *second) {
    const struct cpu_piece *a = first, *b = second;
    return COMPARE(a->life, b->life) ?: COMPARE(a->from_ns, b->from_ns)
        ?: COMPARE(a->record, b->record) ?: COMPARE(a->body_offset, b->body_offset);
}

static int by_beginning(const void *first, const void *second) {
    const struct cpu_share *a = &((const struct cpu_life *)first)->share;
    const struct cpu_share *b = &((const struct cpu_life *)second)->share;
    return COMPARE(a->from_ns, b->from_ns) ?: COMPARE(a->first_piece, b->first_piece);
}

static void order_lives(struct indexer *indexer) {
    struct dump *dump = indexer->dump;
    ARRAY_SORT(dump->cpu.pieces, by_life_and_time);
    for (uint32_t i = (uint32_t)dump->cpu.pieces.count; i--;) {
        struct cpu_share *share = &indexer->lives.items[dump->cpu.pieces.items[i].life].share;
        share->first_piece = i;
        share->piece_count++;
    }
    ARRAY_SORT(indexer->lives, by_beginning);
    ARRAY_EACH(life, indexer->lives)
        life->share.from_ns = MAXIMUM(life->share.from_ns, dropped_before_ns(dump, life->run));
}

void cpu_index_build(struct dump *dump) {
    if (!dump->cpu_records.count)
        return;
    struct indexer indexer = {.dump = dump};
    list_traced_modules(&indexer);
    add_records(&indexer);
    if (indexer.lives.count) {
        order_lives(&indexer);
        cpu_lives_join(dump, indexer.lives.items, indexer.lives.count);
    }
    index_map_free(&indexer.traced_by_content);
    index_map_free(&indexer.lives_by_number);
    free(indexer.is_traced);
    free(indexer.modules.items);
    free(indexer.lives.items);
}
