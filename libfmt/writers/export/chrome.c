// Chrome's trace JSON. Only B and E events, with the name on both: DevTools misplaces X events that
// end with their parent, and crashes on a nameless E.
#include <inttypes.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/timeline/pairing.h"
#include "libfmt/timeline/timeline.h"

struct chrome {
    struct interned *names; // for each row, as JSON
    struct track_id track;
    struct short_text track_text;
    size_t track_size;
    bool has_events;
};

static void put(struct timeline *timeline, const char *text) {
    bytes_append(&timeline->out, text, strlen(text));
}

static void put_member(struct timeline *timeline, const char *key, const char *text) {
    AUTO_FREE char *json = text_json(text);
    put(timeline, key);
    put(timeline, json);
}

// Writes an event up to its name, without printf: there may be a hundred million of them.
static void open_event(struct timeline *timeline, char phase, struct track_id track,
                       uint64_t time_ns) {
    struct chrome *chrome = timeline->state;
    if (!chrome->track_size || track.pid != chrome->track.pid || track.tid != chrome->track.tid) {
        chrome->track = track;
        chrome->track_text = format_short(",\"pid\":%u,\"tid\":%u,\"name\":", track.pid, track.tid);
        chrome->track_size = strlen(chrome->track_text.text);
    }
    ARRAY_RESERVE(timeline->out, timeline->out.count + 128);
    char *start = (char *)timeline->out.items + timeline->out.count, *to = start;
    *to = ',';
    to += chrome->has_events;
    chrome->has_events = true;
    to = mempcpy(to, "\n{\"ph\":\"", 8);
    *to++ = phase;
    to = put_decimal(mempcpy(to, "\",\"ts\":", 7), time_ns / 1000, 1);
    *to++ = '.';
    to = put_decimal(to, time_ns % 1000, 3);
    memcpy(to, chrome->track_text.text, sizeof chrome->track_text.text);
    timeline->out.count += (size_t)(to - start) + chrome->track_size;
}

static void put_args(struct timeline *timeline, struct mark_args args) {
    const char *before = ",\"args\":{";
    for (struct mark_arg arg; mark_args_next(&args, &arg); before = ",") {
        put_member(timeline, before, arg.key);
        if (arg.type == ARG_TEXT) {
            put_member(timeline, ":", arg.text);
        } else {
            put(timeline, ":");
            put(timeline, arg.type == ARG_REAL ? format_real(arg.real).text
                                               : format_short("%" PRId64, arg.integer).text);
        }
    }
    put(timeline, before[1] ? "" : "}");
}

static void put_fact(struct timeline *timeline, void *is_later, const char *key,
                     const char *value) {
    put_member(timeline, *(bool *)is_later ? "," : "", key);
    put_member(timeline, ":", value);
    *(bool *)is_later = true;
}

static void start(struct timeline *timeline, const char *cut) {
    put(timeline, "{\"displayTimeUnit\":\"ns\",\"otherData\":{");
    timeline_each_fact(timeline, cut, put_fact, &(bool){false});
    put(timeline, "},\"traceEvents\":[");
    ((struct chrome *)timeline->state)->has_events = timeline->measuring;
}

static void start_thread(struct timeline *timeline, struct track_id track, uint64_t time_ns) {
    (void)timeline, (void)track, (void)time_ns;
}

static void put_name(struct timeline *timeline, struct track_id track, const char *kind,
                     const char *name) {
    open_event(timeline, 'M', track, 0);
    put_member(timeline, "", kind);
    put_member(timeline, ",\"args\":{\"name\":", name);
    put(timeline, "}}");
}

static void name_process(struct timeline *timeline, uint32_t pid, const char *name) {
    put_name(timeline, (struct track_id){pid, 0}, "process_name", name);
}

static void name_track(struct timeline *timeline, struct track_id track, const char *name) {
    put_name(timeline, track, "thread_name", name);
}

static void put_slice(struct timeline *timeline, const struct slice *slice, bool begins,
                      uint64_t time_ns) {
    struct interned *name = &((struct chrome *)timeline->state)->names[slice->row];
    if (!name->bytes) {
        name->bytes = text_json(timeline_slice_name(timeline, slice->row));
        name->size = strlen(name->bytes);
    }
    open_event(timeline, (slice->own_track ? "eb" : "EB")[begins], slice->track, time_ns);
    bytes_append(&timeline->out, name->bytes, name->size);
    if (slice->category)
        put_member(timeline, ",\"cat\":", *slice->category ? slice->category : "span");
    if (slice->own_track)
        put(timeline, format_short(",\"id\":\"span%" PRIu64 "\"", slice->own_track).text);
    if (slice->args && begins)
        put_args(timeline, slice->args->args);
    bytes_append(&timeline->out, "}", 1);
}

static void open_mark(struct timeline *timeline, char phase, const struct mark *mark,
                      struct track_id track, uint64_t time_ns) {
    open_event(timeline, phase, track, time_ns);
    put_member(timeline, "", mark->name);
    put_member(timeline, ",\"cat\":", *mark->category ? mark->category : "mark");
}

static void put_id(struct timeline *timeline, uint64_t id) {
    bool is_exact_in_javascript = id < UINT64_C(1) << 53;
    put(timeline, is_exact_in_javascript ? format_short(",\"id\":%" PRIu64, id).text
                                         : format_short(",\"id\":\"0x%" PRIx64 "\"", id).text);
}

static void put_mark(struct timeline *timeline, const struct mark *mark, struct track_id track,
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
        open_mark(timeline, 'B', mark, track, time_ns);
        put(timeline, "}");
    }
    open_mark(timeline, phases[mark->code], mark, track, time_ns);
    if (mark->code == MARK_INSTANT)
        put(timeline, format_short(",\"s\":\"%c\"", "tpg"[MINIMUM(mark->id, 2)]).text);
    else if (mark_is_paired(mark))
        put_id(timeline, mark->id);
    put_args(timeline, mark->args);
    put(timeline, mark->code == MARK_FLOW_END ? ",\"bp\":\"e\"}" : "}");
    if (needs_slice) {
        open_mark(timeline, 'E', mark, track, time_ns);
        put(timeline, "}");
    }
}

static void finish(struct timeline *timeline) {
    put(timeline, "\n]}\n");
}

bool write_chrome(struct report *report, const struct output_options *options) {
    static const struct timeline_encoder encoder = {
        .start = start,
        .start_thread = start_thread,
        .name_process = name_process,
        .name_track = name_track,
        .slice = put_slice,
        .mark = put_mark,
        .finish = finish,
    };
    size_t row_count = report_rows(report, options->names)->list.count;
    struct chrome chrome = {.names = allocate_zeroed(row_count, sizeof *chrome.names),
                            .has_events = true};
    timeline_write(report, options, &encoder, &chrome);
    for (size_t i = 0; i < row_count; i++)
        free(chrome.names[i].bytes);
    free(chrome.names);
    return true;
}
