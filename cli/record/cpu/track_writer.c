#include "cli/record/cpu/track_writer.h"

#include "cli/record/cpu/perf_rings.h"

// Reading one thread inflates whole records, so they are kept small.
enum { RECORD_EVENTS_WANTED = 1 << 14, RECORD_TRACKS_WANTED = 256 };

// Gives a packer for up to `size` more bytes. Hand it to `keep` afterwards.
static struct packer room_in(byte_array *bytes, size_t size) {
    ARRAY_RESERVE(*bytes, bytes->count + size);
    return packer_over(bytes->items + bytes->count, size);
}

static void keep(byte_array *bytes, const struct packer *packer) {
    bytes->count += packer_size(packer);
}

static void append_number(byte_array *bytes, uint64_t value) {
    struct packer packer = room_in(bytes, MAX_VARINT_BYTES);
    pack_varint(&packer, value);
    keep(bytes, &packer);
}

static void append_name(byte_array *bytes, const char *name) {
    bytes_append(bytes, name, strlen(name) + 1);
}

static void append_list(byte_array *bytes, size_t count, byte_array *items) {
    append_number(bytes, count);
    bytes_append(bytes, items->items, items->count);
    items->count = 0;
}

static uint32_t module_tag(struct track_writer *writer, uint32_t module) {
    if (module == NO_INDEX)
        return TAG_NO_MODULE;
    uint32_t fresh = (uint32_t)writer->modules.count;
    uint32_t index = index_map_add(&writer->modules, module, 0, fresh);
    if (index == fresh) {
        const struct interned *packed = &writer->code->packed_modules.entries.items[module];
        bytes_append(&writer->packed_modules, packed->bytes, packed->size);
    }
    return FIRST_MODULE_TAG + index;
}

static uint32_t code_in_record(struct track_writer *writer, uint32_t code) {
    if (code < FIRST_CPU_ENTRY_CODE)
        return code;
    uint32_t fresh = (uint32_t)writer->entries.count;
    uint32_t index = index_map_add(&writer->entries, code, 0, fresh);
    if (index == fresh) {
        const struct code_place *place = &writer->code->places.items[code - FIRST_CPU_ENTRY_CODE];
        append_number(&writer->packed_entries, module_tag(writer, place->module));
        append_number(&writer->packed_entries, place->address);
    }
    return FIRST_CPU_ENTRY_CODE + index;
}

// A part of a track, and its time.
struct piece_of_track {
    const struct track_event *events;
    size_t count;
    uint64_t from_ns, to_ns;
};

static void add_piece(struct track_writer *writer, struct cpu_track *track,
                      struct piece_of_track piece) {
    size_t body_start = writer->body.count;
    uint32_t state = track->first_state;
    uint64_t time_ns = piece.from_ns, running_ns = 0, samples = 0;
    for (const struct track_event *event = piece.events; event < piece.events + piece.count;
         event++) {
        append_number(&writer->body, event->time_ns - time_ns);
        append_number(&writer->body, code_in_record(writer, event->code));
        running_ns += state == CPU_RUNNING ? event->time_ns - time_ns : 0;
        samples += state == CPU_RUNNING && event->code >= CPU_STATES;
        state = event->code < CPU_STATES ? event->code : state;
        time_ns = event->time_ns;
    }
    running_ns += state == CPU_RUNNING ? piece.to_ns - time_ns : 0;

    byte_array *head = &writer->packed_tracks;
    append_number(head, track->number);
    append_number(head, track->pid);
    append_name(head, track->process_name);
    append_number(head, track->tid);
    append_name(head, track->name);
    append_number(head, piece.from_ns - writer->from_ns);
    append_number(head, piece.to_ns - piece.from_ns);
    append_number(head, track->first_state);
    append_number(head, running_ns);
    append_number(head, samples);
    append_number(head, writer->body.count - body_start);
    track->first_state = state;
    writer->event_count += piece.count;
    if (++writer->track_count >= RECORD_TRACKS_WANTED ||
        writer->event_count >= RECORD_EVENTS_WANTED)
        track_writer_flush(writer);
}

void track_writer_add(struct track_writer *writer, struct cpu_track *track) {
    const struct track_event *next = track->events.items;
    size_t left = track->events.count;
    if (!left && track->state == CPU_UNKNOWN)
        return;
    uint64_t from_ns = track->first_state == CPU_UNKNOWN ? next->time_ns : writer->from_ns;
    do {
        struct piece_of_track piece = {next, MINIMUM(left, (size_t)RECORD_EVENTS_WANTED), from_ns};
        left -= piece.count;
        piece.to_ns =
            left || track->state == CPU_UNKNOWN ? next[piece.count - 1].time_ns : writer->to_ns;
        add_piece(writer, track, piece);
        next = left ? next + piece.count : NULL;
        from_ns = piece.to_ns;
    } while (left);
    track->events.count = 0;
    track->last_ns = writer->to_ns;
}

void track_writer_flush(struct track_writer *writer) {
    if (!writer->track_count)
        return;
    byte_array head = {0};
    append_number(&head, writer->from_ns);
    append_number(&head, writer->to_ns - writer->from_ns);
    append_number(&head, SAMPLE_PERIOD_NS);
    append_list(&head, writer->modules.count, &writer->packed_modules);
    append_list(&head, writer->entries.count, &writer->packed_entries);
    append_list(&head, writer->track_count, &writer->packed_tracks);
    writer->sink(writer->context,
                 compress_record(&writer->encoder->compressor, RECORD_CPU,
                                 (struct piece){head.items, head.count},
                                 (struct piece){writer->body.items, writer->body.count}));
    free(head.items);
    index_map_free(&writer->modules);
    index_map_free(&writer->entries);
    writer->body.count = writer->track_count = writer->event_count = 0;
}

void track_writer_free(struct track_writer *writer) {
    free(writer->packed_modules.items);
    free(writer->packed_entries.items);
    free(writer->packed_tracks.items);
    free(writer->body.items);
}
