// Perfetto's own trace. Each thread has a packet sequence of its own, with its track as the
// default, interned names and a clock of deltas, so that most events take about 12 bytes.
#include "libfmt/text/units.h"
#include "libfmt/timeline/drawing.h"
#include "libfmt/writers/export/protobuf.h"
#include "libfmt/writers/writers.h"

// Field numbers, by message.
enum { TRACE_PACKET = 1 };
enum {
    PACKET_CHROME_EVENTS = 5,
    PACKET_CLOCKS = 6,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK = 60
};
enum {
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_LAST_FLOW = 48
};
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum { TASK_PID = 1, TASK_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum { ANNOTATION_INTEGER = 4, ANNOTATION_REAL = 5, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
enum { CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIME = 2, CLOCK_IS_INCREMENTAL = 3 };
enum { DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58 };
enum { INTERNED_NAME = 2, INTERNED_ID = 1, INTERNED_TEXT = 2 };
enum { BUNDLE_METADATA = 2, METADATA_KEY = 1, METADATA_TEXT = 2 };

enum { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };
enum { BOOT_CLOCK = 6, DELTA_CLOCK = 64, STATE_CLEARED = 1 };

struct perfetto {
    uint32_t *interned_in; // for each row, the last thread in which its name was interned
    uint32_t threads;
    uint64_t time_ns;
    struct track_id default_track;
    struct intern_table tracks; // a track's uuid is its index here, plus one
};

static size_t open_packet(struct drawing *drawing) {
    size_t packet = proto_open(&drawing->out, TRACE_PACKET);
    proto_number(&drawing->out, PACKET_SEQUENCE, ((struct perfetto *)drawing->state)->threads + 2);
    return packet;
}

// Takes over `key`.
static uint64_t uuid_of(struct drawing *drawing, char *key, bool *is_new) {
    struct intern_table *tracks = &((struct perfetto *)drawing->state)->tracks;
    size_t count = tracks->entries.count;
    uint64_t uuid = intern_text_index(tracks, key) + 1;
    free(key);
    if (is_new)
        *is_new = uuid > count;
    return uuid;
}

static uint64_t process_uuid(struct drawing *drawing, uint32_t pid) {
    return uuid_of(drawing, format_text("process %u", pid), NULL);
}

static uint64_t thread_uuid(struct drawing *drawing, struct track_id track) {
    return uuid_of(drawing, format_text("thread %u %u", track.pid, track.tid), NULL);
}

// Describes the track on first use. A `parent` of 0 makes it global.
static uint64_t own_track(struct drawing *drawing, char *key, uint64_t parent, const char *name,
                          bool is_counter) {
    bool is_new;
    uint64_t uuid = uuid_of(drawing, key, &is_new);
    if (is_new) {
        byte_array *out = &drawing->out;
        size_t packet = open_packet(drawing), track = proto_open(out, PACKET_TRACK);
        proto_number(out, TRACK_UUID, uuid);
        proto_string(out, TRACK_NAME, name);
        if (parent)
            proto_number(out, TRACK_PARENT, parent);
        if (is_counter)
            proto_close(out, proto_open(out, TRACK_COUNTER));
        proto_close(out, track);
        proto_close(out, packet);
    }
    return uuid;
}

static void put_fact(struct drawing *drawing, void *context, const char *key, const char *value) {
    (void)context;
    size_t metadata = proto_open(&drawing->out, BUNDLE_METADATA);
    proto_string(&drawing->out, METADATA_KEY, key);
    proto_string(&drawing->out, METADATA_TEXT, value);
    proto_close(&drawing->out, metadata);
}

static void start(struct drawing *drawing, const char *cut) {
    byte_array *out = &drawing->out;
    intern_table_free(&((struct perfetto *)drawing->state)->tracks);
    size_t packet = open_packet(drawing);
    proto_number(out, PACKET_TIME, 0);
    proto_number(out, PACKET_CLOCK, BOOT_CLOCK); // or Chrome's own is assumed, and not found
    size_t bundle = proto_open(out, PACKET_CHROME_EVENTS);
    drawing_each_fact(drawing, cut, put_fact, NULL);
    proto_close(out, bundle);
    proto_close(out, packet);
}

static void put_clock(byte_array *out, uint32_t id, uint64_t time_ns) {
    size_t clock = proto_open(out, CLOCKS_CLOCK);
    proto_number(out, CLOCK_ID, id);
    proto_number(out, CLOCK_TIME, time_ns);
    proto_number(out, CLOCK_IS_INCREMENTAL, id == DELTA_CLOCK);
    proto_close(out, clock);
}

static void start_thread(struct drawing *drawing, struct track_id track, uint64_t time_ns) {
    struct perfetto *perfetto = drawing->state;
    byte_array *out = &drawing->out;
    perfetto->threads++;
    perfetto->default_track = track;
    perfetto->time_ns = time_ns;
    size_t packet = open_packet(drawing);
    proto_number(out, PACKET_FLAGS, STATE_CLEARED);
    size_t clocks = proto_open(out, PACKET_CLOCKS);
    put_clock(out, BOOT_CLOCK, time_ns);
    put_clock(out, DELTA_CLOCK, time_ns);
    proto_close(out, clocks);
    size_t defaults = proto_open(out, PACKET_DEFAULTS);
    proto_number(out, DEFAULTS_CLOCK, DELTA_CLOCK);
    size_t event = proto_open(out, DEFAULTS_EVENT);
    proto_number(out, EVENT_TRACK, thread_uuid(drawing, track));
    proto_close(out, event);
    proto_close(out, defaults);
    proto_close(out, packet);
}

static void put_task(struct drawing *drawing, struct track_id track, bool is_thread,
                     const char *name) {
    byte_array *out = &drawing->out;
    size_t packet = open_packet(drawing), descriptor = proto_open(out, PACKET_TRACK);
    proto_number(out, TRACK_UUID,
                 is_thread ? thread_uuid(drawing, track) : process_uuid(drawing, track.pid));
    size_t task = proto_open(out, is_thread ? TRACK_THREAD : TRACK_PROCESS);
    proto_number(out, TASK_PID, track.pid);
    if (is_thread)
        proto_number(out, TASK_TID, track.tid);
    proto_string(out, is_thread ? THREAD_NAME : PROCESS_NAME, name);
    proto_close(out, task);
    proto_close(out, descriptor);
    proto_close(out, packet);
}

static void name_process(struct drawing *drawing, uint32_t pid, const char *name) {
    put_task(drawing, (struct track_id){pid, 0}, false, name);
}

static void name_track(struct drawing *drawing, struct track_id track, const char *name) {
    put_task(drawing, track, true, name);
}

// Returns 0 for the default track.
static uint64_t track_uuid(struct drawing *drawing, struct track_id track) {
    struct track_id usual = ((struct perfetto *)drawing->state)->default_track;
    return drawing->measuring || (track.pid == usual.pid && track.tid == usual.tid)
               ? 0
               : thread_uuid(drawing, track);
}

struct open_event {
    size_t packet, event;
};

static struct open_event open_event(struct drawing *drawing, uint32_t type, uint64_t track,
                                    uint64_t time_ns) {
    struct perfetto *perfetto = drawing->state;
    byte_array *out = &drawing->out;
    size_t packet = open_packet(drawing);
    time_ns = MAXIMUM(time_ns, perfetto->time_ns);
    proto_number(out, PACKET_TIME, drawing->measuring ? time_ns : time_ns - perfetto->time_ns);
    perfetto->time_ns = time_ns;
    size_t event = proto_open(out, PACKET_EVENT);
    proto_number(out, EVENT_TYPE, type);
    if (track)
        proto_number(out, EVENT_TRACK, track);
    return (struct open_event){packet, event};
}

static void put_args(byte_array *out, struct mark_args args) {
    for (struct mark_arg arg; mark_args_next(&args, &arg);) {
        size_t annotation = proto_open(out, EVENT_ANNOTATION);
        proto_string(out, ANNOTATION_NAME, arg.key);
        if (arg.type == ARG_TEXT)
            proto_string(out, ANNOTATION_TEXT, arg.text);
        else if (arg.type == ARG_REAL)
            proto_fixed64(out, ANNOTATION_REAL, &arg.real);
        else
            proto_number(out, ANNOTATION_INTEGER, (uint64_t)arg.integer);
        proto_close(out, annotation);
    }
}

static void intern_name(struct drawing *drawing, uint32_t row) {
    struct perfetto *perfetto = drawing->state;
    byte_array *out = &drawing->out;
    if (perfetto->interned_in[row] == perfetto->threads)
        return;
    perfetto->interned_in[row] = perfetto->threads;
    size_t interned = proto_open(out, PACKET_INTERNED), name = proto_open(out, INTERNED_NAME);
    proto_number(out, INTERNED_ID, row + 1);
    proto_string(out, INTERNED_TEXT, drawing_slice_name(drawing, row));
    proto_close(out, name);
    proto_close(out, interned);
}

static void put_slice(struct drawing *drawing, const struct slice *slice, bool begins,
                      uint64_t time_ns) {
    byte_array *out = &drawing->out;
    // Spans nest among themselves, so a thread needs only one more track for them.
    uint64_t track =
        slice->own_track
            ? own_track(drawing, format_text("spans %u %u", slice->track.pid, slice->track.tid),
                        process_uuid(drawing, slice->track.pid),
                        format_short("spans of %u", slice->track.tid).text, false)
            : track_uuid(drawing, slice->track);
    struct open_event open = open_event(drawing, begins ? SLICE_BEGIN : SLICE_END, track, time_ns);
    if (begins)
        proto_number(out, EVENT_NAME_ID, slice->row + 1);
    if (begins && slice->category && *slice->category)
        proto_string(out, EVENT_CATEGORY, slice->category);
    if (begins && slice->args)
        put_args(out, slice->args->args);
    proto_close(out, open.event);
    if (begins)
        intern_name(drawing, slice->row);
    proto_close(out, open.packet);
}

static void put_counter(struct drawing *drawing, const struct mark *mark, uint32_t pid,
                        uint64_t time_ns) {
    struct mark_args args = mark->args;
    for (struct mark_arg series; mark_args_next(&args, &series);) {
        AUTO_FREE char *name = format_text("%s %s", mark->name, series.key);
        uint64_t track = own_track(drawing, format_text("counter %u %s", pid, name),
                                   process_uuid(drawing, pid), name, true);
        struct open_event open = open_event(drawing, COUNTER, track, time_ns);
        if (*mark->category)
            proto_string(&drawing->out, EVENT_CATEGORY, mark->category);
        proto_fixed64(&drawing->out, EVENT_VALUE, &series.real);
        proto_close(&drawing->out, open.event);
        proto_close(&drawing->out, open.packet);
    }
}

static uint64_t track_of_mark(struct drawing *drawing, const struct mark *mark,
                              struct track_id track, uint32_t chain) {
    if (mark->code >= MARK_ASYNC_BEGIN)
        return own_track(drawing, format_text("async %u", chain), process_uuid(drawing, track.pid),
                         mark->name, false);
    if (mark->code != MARK_INSTANT || mark->id == 0)
        return track_uuid(drawing, track);
    return mark->id == 1 ? process_uuid(drawing, track.pid)
                         : own_track(drawing, copy_text("global"), 0, "global", false);
}

// A flow runs between instants of its own name.
static void put_mark(struct drawing *drawing, const struct mark *mark, struct track_id track,
                     uint64_t time_ns, uint32_t chain, bool is_enclosed) {
    (void)is_enclosed;
    byte_array *out = &drawing->out;
    if (mark->code == MARK_COUNTER) {
        put_counter(drawing, mark, track.pid, time_ns);
        return;
    }
    uint32_t type = mark->code == MARK_ASYNC_BEGIN ? SLICE_BEGIN
                    : mark->code == MARK_ASYNC_END ? SLICE_END
                                                   : INSTANT;
    struct open_event open =
        open_event(drawing, type, track_of_mark(drawing, mark, track, chain), time_ns);
    proto_string(out, EVENT_NAME, mark->name);
    if (*mark->category)
        proto_string(out, EVENT_CATEGORY, mark->category);
    if (mark->code >= MARK_FLOW_START && mark->code <= MARK_FLOW_END)
        proto_fixed64(out, mark->code == MARK_FLOW_END ? EVENT_LAST_FLOW : EVENT_FLOW,
                      &(uint64_t){(uint64_t)chain + 1});
    put_args(out, mark->args);
    proto_close(out, open.event);
    proto_close(out, open.packet);
}

static void finish(struct drawing *drawing) {
    intern_table_free(&((struct perfetto *)drawing->state)->tracks);
}

static void write_perfetto(const struct timeline *timeline, const struct output_options *options) {
    static const struct drawing_encoder encoder = {
        .start = start,
        .start_thread = start_thread,
        .name_process = name_process,
        .name_track = name_track,
        .slice = put_slice,
        .mark = put_mark,
        .finish = finish,
        .interning_bytes = 16,
    };
    AUTO_FREE uint32_t *interned_in =
        allocate_zeroed(timeline->rows->list.count, sizeof *interned_in);
    drawing_write(timeline, (struct drawing_limits){options->budget, options->min_duration_ns},
                  options->screen.out, &encoder, &(struct perfetto){.interned_in = interned_in});
}

const struct writer perfetto_writer = {.of_timeline = write_perfetto};
