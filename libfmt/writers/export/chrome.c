// Chrome's trace JSON. Only B and E events, with the name on both: DevTools misplaces X events that
// end with their parent, and crashes on a nameless E.
#include <inttypes.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/timeline/drawing.h"
#include "libfmt/timeline/pairing.h"
#include "libfmt/writers/writers.h"

struct chrome {
    struct interned *names; // for each row, as JSON
    struct track_id track;
    struct short_text track_text;
    size_t track_size;
    bool has_events;
};

static void put(struct drawing *drawing, const char *text) {
    bytes_append(&drawing->out, text, strlen(text));
}

static void put_member(struct drawing *drawing, const char *key, const char *text) {
    AUTO_FREE char *json = text_json(text);
    put(drawing, key);
    put(drawing, json);
}

// Writes an event up to its name, without printf: there may be a hundred million of them.
static void open_event(struct drawing *drawing, char phase, struct track_id track,
                       uint64_t time_ns) {
    struct chrome *chrome = drawing->state;
    if (!chrome->track_size || track.pid != chrome->track.pid || track.tid != chrome->track.tid) {
        chrome->track = track;
        chrome->track_text = format_short(",\"pid\":%u,\"tid\":%u,\"name\":", track.pid, track.tid);
        chrome->track_size = strlen(chrome->track_text.text);
    }
    ARRAY_RESERVE(drawing->out, drawing->out.count + 128);
    char *start = (char *)drawing->out.items + drawing->out.count, *to = start;
    *to = ',';
    to += chrome->has_events;
    chrome->has_events = true;
    to = mempcpy(to, "\n{\"ph\":\"", 8);
    *to++ = phase;
    to = put_decimal(mempcpy(to, "\",\"ts\":", 7), time_ns / 1000, 1);
    *to++ = '.';
    to = put_decimal(to, time_ns % 1000, 3);
    memcpy(to, chrome->track_text.text, sizeof chrome->track_text.text);
    drawing->out.count += (size_t)(to - start) + chrome->track_size;
}

static void put_args(struct drawing *drawing, struct mark_args args) {
    const char *before = ",\"args\":{";
    for (struct mark_arg arg; mark_args_next(&args, &arg); before = ",") {
        put_member(drawing, before, arg.key);
        if (arg.type == ARG_TEXT) {
            put_member(drawing, ":", arg.text);
        } else {
            put(drawing, ":");
            put(drawing, arg.type == ARG_REAL ? format_real(arg.real).text
                                              : format_short("%" PRId64, arg.integer).text);
        }
    }
    put(drawing, before[1] ? "" : "}");
}

static void put_fact(struct drawing *drawing, void *is_later, const char *key, const char *value) {
    put_member(drawing, *(bool *)is_later ? "," : "", key);
    put_member(drawing, ":", value);
    *(bool *)is_later = true;
}

static void start(struct drawing *drawing, const char *cut) {
    put(drawing, "{\"displayTimeUnit\":\"ns\",\"otherData\":{");
    drawing_each_fact(drawing, cut, put_fact, &(bool){false});
    put(drawing, "},\"traceEvents\":[");
    ((struct chrome *)drawing->state)->has_events = drawing->measuring;
}

static void start_thread(struct drawing *drawing, struct track_id track, uint64_t time_ns) {
    (void)drawing, (void)track, (void)time_ns;
}

static void put_name(struct drawing *drawing, struct track_id track, const char *kind,
                     const char *name) {
    open_event(drawing, 'M', track, 0);
    put_member(drawing, "", kind);
    put_member(drawing, ",\"args\":{\"name\":", name);
    put(drawing, "}}");
}

static void name_process(struct drawing *drawing, uint32_t pid, const char *name) {
    put_name(drawing, (struct track_id){pid, 0}, "process_name", name);
}

static void name_track(struct drawing *drawing, struct track_id track, const char *name) {
    put_name(drawing, track, "thread_name", name);
}

static void put_slice(struct drawing *drawing, const struct slice *slice, bool begins,
                      uint64_t time_ns) {
    struct interned *name = &((struct chrome *)drawing->state)->names[slice->row];
    if (!name->bytes) {
        name->bytes = text_json(drawing_slice_name(drawing, slice->row));
        name->size = strlen(name->bytes);
    }
    open_event(drawing, (slice->own_track ? "eb" : "EB")[begins], slice->track, time_ns);
    bytes_append(&drawing->out, name->bytes, name->size);
    if (slice->category)
        put_member(drawing, ",\"cat\":", *slice->category ? slice->category : "span");
    if (slice->own_track)
        put(drawing, format_short(",\"id\":\"span%" PRIu64 "\"", slice->own_track).text);
    if (slice->args && begins)
        put_args(drawing, slice->args->args);
    bytes_append(&drawing->out, "}", 1);
}

static void open_mark(struct drawing *drawing, char phase, const struct mark *mark,
                      struct track_id track, uint64_t time_ns) {
    open_event(drawing, phase, track, time_ns);
    put_member(drawing, "", mark->name);
    put_member(drawing, ",\"cat\":", *mark->category ? mark->category : "mark");
}

static void put_id(struct drawing *drawing, uint64_t id) {
    bool is_exact_in_javascript = id < UINT64_C(1) << 53;
    put(drawing, is_exact_in_javascript ? format_short(",\"id\":%" PRIu64, id).text
                                        : format_short(",\"id\":\"0x%" PRIx64 "\"", id).text);
}

static void put_mark(struct drawing *drawing, const struct mark *mark, struct track_id track,
                     uint64_t time_ns, uint32_t chain, bool is_enclosed) {
    (void)chain;
    static const char phases[MARK_CODES] = {
        [MARK_INSTANT] = 'i',       [MARK_COUNTER] = 'C',  [MARK_FLOW_START] = 's',
        [MARK_FLOW_STEP] = 't',     [MARK_FLOW_END] = 'f', [MARK_ASYNC_BEGIN] = 'b',
        [MARK_ASYNC_INSTANT] = 'n', [MARK_ASYNC_END] = 'e'};
    if (mark->code == MARK_COUNTER &&
        !mark_args_next(&(struct mark_args){mark->args.at, mark->args.end}, &(struct mark_arg){0}))
        return;
    // An arrow must have a slice to hold on to.
    bool needs_slice = !is_enclosed && mark->code >= MARK_FLOW_START && mark->code <= MARK_FLOW_END;
    if (needs_slice) {
        open_mark(drawing, 'B', mark, track, time_ns);
        put(drawing, "}");
    }
    open_mark(drawing, phases[mark->code], mark, track, time_ns);
    if (mark->code == MARK_INSTANT)
        put(drawing, format_short(",\"s\":\"%c\"", "tpg"[MINIMUM(mark->id, 2)]).text);
    else if (mark_is_paired(mark))
        put_id(drawing, mark->id);
    put_args(drawing, mark->args);
    put(drawing, mark->code == MARK_FLOW_END ? ",\"bp\":\"e\"}" : "}");
    if (needs_slice) {
        open_mark(drawing, 'E', mark, track, time_ns);
        put(drawing, "}");
    }
}

static void finish(struct drawing *drawing) {
    put(drawing, "\n]}\n");
}

static void write_chrome(const struct timeline *timeline, const struct output_options *options) {
    static const struct drawing_encoder encoder = {
        .start = start,
        .start_thread = start_thread,
        .name_process = name_process,
        .name_track = name_track,
        .slice = put_slice,
        .mark = put_mark,
        .finish = finish,
    };
    size_t row_count = timeline->rows->list.count;
    struct chrome chrome = {.names = allocate_zeroed(row_count, sizeof *chrome.names),
                            .has_events = true};
    drawing_write(timeline, (struct drawing_limits){options->budget, options->min_duration_ns},
                  options->screen.out, &encoder, &chrome);
    for (size_t i = 0; i < row_count; i++)
        free(chrome.names[i].bytes);
    free(chrome.names);
}

const struct writer chrome_writer = {.of_timeline = write_chrome};
