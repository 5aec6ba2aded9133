// Turns a thread's ring into a frame that stands alone. Columns are what makes zstd cheap here:
// the codes repeat in long runs, and the time deltas are nearly all one byte.
#include "libraw/format/encoder.h"
#include "libraw/format/head_checksum.h"
#include "libraw/format/lows.h"

enum {
    MAX_ENTRIES = MAX_FRAME_EVENTS + MAX_STORED_STACK + MAX_STORED_SPANS,
    MAX_FIXED_HEAD_BYTES = 2048 + 4 * MAX_STORED_STACK + 8 * MAX_STORED_SPANS,
};

struct columns {
    uint16_t codes[MAX_FRAME_EVENTS];
    uint8_t deltas[MAX_FRAME_EVENTS];
    uint8_t escapes[MAX_FRAME_EVENTS * MAX_VARINT_BYTES];
    uint8_t body[MAX_FRAME_EVENTS * (4 + MAX_VARINT_BYTES) + MARK_HEAP_BYTES];
    uint32_t entries[MAX_ENTRIES], modules[MAX_ENTRIES]; // catalog ids
    bool is_span[MAX_ENTRIES];
    uint32_t stack[MAX_STORED_STACK]; // codes
    struct stored_span spans[MAX_STORED_SPANS];
};

// The frame numbers its entries and modules in order of appearance.
struct frame {
    struct catalog_view catalog;
    struct columns *columns;
    uint32_t *codes_by_id; // 0 for an id that has not appeared; all 0 between frames
    uint32_t id_limit;
    uint32_t event_count, entry_count, module_count, depth, span_count;
    uint32_t last_ticks; // the latest of any event
    size_t escapes_size;
    bool damaged;
};

static void add_module(struct frame *frame, uint32_t id) {
    const struct catalog_entry *module = catalog_at(frame->catalog, id);
    if (!module || module->kind != CATALOG_MODULE) {
        frame->damaged = true;
    } else if (!frame->codes_by_id[id]) {
        frame->codes_by_id[id] = FIRST_MODULE_TAG + frame->module_count;
        frame->columns->modules[frame->module_count++] = id;
    }
}

static uint32_t code_of(struct frame *frame, uint32_t id) {
    const struct catalog_entry *entry = catalog_at(frame->catalog, id);
    if (!entry || (entry->kind != CATALOG_FUNCTION && entry->kind != CATALOG_SPAN)) {
        frame->damaged = true;
        return 0;
    }
    if (!frame->codes_by_id[id]) {
        frame->codes_by_id[id] = FIRST_ENTRY_CODE + frame->entry_count;
        frame->columns->is_span[frame->entry_count] = entry->kind == CATALOG_SPAN;
        frame->columns->entries[frame->entry_count++] = id;
        if (entry->module)
            add_module(frame, entry->module);
    }
    return frame->codes_by_id[id];
}

// A slot's two halves, which the loops below take one at a time.
struct __attribute__((may_alias)) halves {
    uint32_t ticks, id;
};

enum { GROUP = 16, RUN_SLOTS = 2048 };

// Returns false if one of the slots has no code yet. With no need to know which, it takes five
// instructions for each.
static inline bool take_group(uint16_t *restrict codes, const volatile struct halves *slots,
                              const uint32_t *codes_by_id, uint32_t id_limit) {
#pragma GCC unroll 16
    for (size_t i = 0; i < GROUP; i++) {
        uint32_t id = slots[i].id;
        if (__builtin_expect(id >= id_limit || !codes_by_id[id], 0))
            return false;
        codes[i] = (uint16_t)codes_by_id[id];
    }
    return true;
}

// Returns how many of the slots hold events.
static size_t take_codes(struct frame *frame, const volatile struct halves *slots, size_t count) {
    uint16_t *codes = frame->columns->codes + frame->event_count;
    const uint32_t *codes_by_id = frame->codes_by_id, id_limit = frame->id_limit;
    size_t done = 0;
    while (done < count) {
        while (done + GROUP <= count &&
               take_group(codes + done, slots + done, codes_by_id, id_limit))
            done += GROUP;
        for (size_t end = done + GROUP; done < end && done < count; done++) {
            uint32_t id = slots[done].id;
            if (id == CODE_NONE || id >= id_limit)
                return done;
            codes[done] = (uint16_t)(codes_by_id[id] ?: code_of(frame, id));
        }
    }
    return done;
}

static inline uint8_t delta_byte(uint32_t delta) {
    return delta < DELTA_ESCAPE ? (uint8_t)delta : DELTA_ESCAPE;
}

// Two passes, so that the first is vectorized and the second skips most of the column.
static void take_deltas(uint8_t *restrict deltas, const struct halves *restrict slots, size_t count,
                        uint32_t earlier_ticks, struct packer *escapes) {
    if (slots[count - 1].ticks == earlier_ticks) { // as in most runs under the sampled clock
        memset(deltas, 0, count);
        return;
    }
    deltas[0] = delta_byte(slots[0].ticks - earlier_ticks);
    for (size_t i = 1; i < count; i++)
        deltas[i] = delta_byte(slots[i].ticks - slots[i - 1].ticks);
    for (const uint8_t *at = deltas; (at = memchr(at, DELTA_ESCAPE, count - (size_t)(at - deltas)));
         at++) {
        size_t i = (size_t)(at - deltas);
        pack_varint(escapes, (uint64_t)slots[i].ticks - (i ? slots[i - 1].ticks : earlier_ticks));
    }
}

static void split_ring(struct frame *frame, const struct spool_block *block) {
    struct packer escapes = packer_over(frame->columns->escapes, sizeof frame->columns->escapes);
    const struct halves *ring = (const void *)block->ring;
    uint32_t ticks = 0;
    for (bool is_full = true; is_full && frame->event_count < MAX_FRAME_EVENTS;) {
        // In runs that do not wrap, and that stay in the cache between the passes.
        size_t first = (block->start + frame->event_count) % RING_SLOTS;
        size_t run = RUN_SLOTS - first % RUN_SLOTS, room = MAX_FRAME_EVENTS - frame->event_count;
        size_t count = take_codes(frame, ring + first, run < room ? run : room);
        atomic_thread_fence(memory_order_acquire);
        if (count) {
            take_deltas(frame->columns->deltas + frame->event_count, ring + first, count, ticks,
                        &escapes);
            ticks = ring[first + count - 1].ticks;
            frame->last_ticks = ticks > frame->last_ticks ? ticks : frame->last_ticks;
        }
        frame->event_count += (uint32_t)count;
        is_full = count == run;
    }
    frame->escapes_size = packer_size(&escapes);
}

static void number_open_calls(struct frame *frame, const struct spool_block *block) {
    frame->depth = block->depth;
    for (uint32_t i = 0; i < stored_depth(frame->depth); i++)
        frame->columns->stack[i] = code_of(frame, block->stack[i]);
    uint32_t spans = block->span_count;
    frame->span_count = spans < MAX_STORED_SPANS ? spans : MAX_STORED_SPANS;
    for (uint32_t i = 0; i < frame->span_count; i++)
        frame->columns->spans[i] =
            (struct stored_span){code_of(frame, block->spans[i].id), block->spans[i].depth};
}

static void pack_facts(struct packer *head, const struct process_facts *process,
                       const struct frame_facts *facts, uint32_t last_ticks) {
    uint64_t alive_ns = facts->alive_ns > facts->start_ns ? facts->alive_ns - facts->start_ns : 0;
    uint64_t last_event_ns = ticks_to_ns(last_ticks, facts->scale);
    pack_varint(head, process->key);
    pack_varint(head, process->pid);
    pack_string(head, process->name, MAX_LABEL_BYTES);
    pack_varint(head, facts->thread_key);
    pack_varint(head, facts->tid);
    pack_string(head, facts->name, MAX_LABEL_BYTES);
    pack_varint(head, facts->track_pid);
    pack_varint(head, facts->track_tid);
    pack_string(head, facts->track_name, MAX_LABEL_BYTES);
    pack_varint(head, facts->cpu_ns);
    pack_varint(head, facts->wall_ns);
    pack_varint(head, facts->clock_source);
    pack_varint(head, facts->tick_ns);
    pack_varint(head, facts->hook_cost);
    pack_varint(head, facts->scale);
    pack_varint(head, facts->start_ns);
    pack_varint(head, alive_ns > last_event_ns ? alive_ns : last_event_ns);
    pack_varint(head, facts->first_event);
}

static void pack_tables(struct packer *head, const struct frame *frame) {
    const struct columns *columns = frame->columns;
    pack_varint(head, frame->module_count);
    for (uint32_t i = 0; i < frame->module_count; i++) {
        const struct catalog_entry *module = catalog_at(frame->catalog, columns->modules[i]);
        pack_bytes(head, module->packed, module->size);
    }
    pack_varint(head, frame->entry_count);
    for (uint32_t i = 0; i < frame->entry_count; i++) {
        const struct catalog_entry *entry = catalog_at(frame->catalog, columns->entries[i]);
        if (entry->kind == CATALOG_SPAN) {
            pack_varint(head, TAG_SPAN);
            pack_bytes(head, entry->packed, entry->size);
        } else {
            pack_varint(head, entry->module ? frame->codes_by_id[entry->module] : TAG_NO_MODULE);
            pack_varint(head, entry->address);
        }
    }
    pack_varint(head, frame->depth);
    for (uint32_t i = 0; i < stored_depth(frame->depth); i++)
        pack_varint(head, columns->stack[i]);
    pack_varint(head, frame->span_count);
    for (uint32_t i = 0; i < frame->span_count; i++) {
        pack_varint(head, columns->spans[i].id);
        pack_varint(head, columns->spans[i].depth);
    }
}

static void pack_lows(struct packer *head, const struct frame *frame) {
    struct frame_codes codes = {frame->columns->codes, frame->event_count, frame->columns->is_span,
                                .depth = frame->depth, .span_count = frame->span_count};
    for (uint32_t i = 0; i < frame->entry_count && i < MAX_FRAME_EVENTS; i++) {
        if (codes.is_span[i]) {
            codes.first_span = codes.first_span ?: (uint16_t)(FIRST_ENTRY_CODE + i);
            codes.span_range = (uint16_t)(FIRST_ENTRY_CODE + i + 1 - codes.first_span);
        }
    }
    struct frame_lows lows = lows_measure(&codes);
    pack_varint(head, lows.depth);
    pack_varint(head, lows.span_count);
    pack_varint(head, lows.moves_spans);
}

static void forget_codes(const struct frame *frame) {
    for (uint32_t i = 0; i < frame->entry_count; i++)
        frame->codes_by_id[frame->columns->entries[i]] = 0;
    for (uint32_t i = 0; i < frame->module_count; i++)
        frame->codes_by_id[frame->columns->modules[i]] = 0;
}

struct piece encode_events(struct encoder *encoder, const struct process_facts *process,
                           const struct frame_facts *facts, const struct spool_block *block,
                           struct catalog_view catalog) {
    uint32_t id_limit = FIRST_CATALOG_ID + (uint32_t)(catalog.size / CATALOG_UNIT);
    // No entry is longer in a head than in the catalog.
    if (!scratch_reserve(&encoder->head, &encoder->head_capacity,
                         MAX_FIXED_HEAD_BYTES + catalog.size) ||
        !scratch_reserve(&encoder->columns, &encoder->columns_capacity, sizeof(struct columns)) ||
        !scratch_reserve(&encoder->codes_by_id, &encoder->codes_capacity,
                         id_limit * sizeof(uint32_t)))
        return (struct piece){0};

    struct frame frame = {.catalog = catalog,
                          .columns = (void *)encoder->columns,
                          .codes_by_id = (void *)encoder->codes_by_id,
                          .id_limit = id_limit};
    for (uint32_t code = 0; code < FIRST_CATALOG_ID; code++)
        frame.codes_by_id[code] = code;
    split_ring(&frame, block); // first, so that the codes of events fit 16 bits
    number_open_calls(&frame, block);
    size_t marks_size = atomic_load(&block->marks_size);

    struct packer head = packer_over(encoder->head, encoder->head_capacity);
    if (!frame.damaged) {
        pack_facts(&head, process, facts, frame.last_ticks);
        pack_varint(&head, frame.event_count);
        pack_varint(&head, frame.escapes_size);
        pack_varint(&head, marks_size);
        pack_tables(&head, &frame);
        pack_lows(&head, &frame);
        uint32_t checksum = head_checksum(head.start, packer_size(&head));
        pack_bytes(&head, &checksum, sizeof checksum);
    }
    forget_codes(&frame);
    if (frame.damaged || head.overflowed || marks_size > MARK_HEAP_BYTES)
        return (struct piece){0};

    struct compressor *compressor = &encoder->compressor;
    struct packer body = packer_over(frame.columns->body, sizeof frame.columns->body);
    compress_column(compressor,
                    (struct piece){frame.columns->codes, frame.event_count * sizeof(uint16_t)},
                    REPEATED_CODES, &body);
    compress_column(compressor, (struct piece){frame.columns->deltas, frame.event_count},
                    facts->tick_ns ? RUNS : FEW_VALUES, &body);
    pack_bytes(&body, frame.columns->escapes, frame.escapes_size);
    pack_bytes(&body, block->marks, marks_size);
    if (body.overflowed)
        return (struct piece){0};
    return compress_record(compressor, RECORD_EVENTS,
                           (struct piece){head.start, packer_size(&head)},
                           (struct piece){body.start, packer_size(&body)});
}
