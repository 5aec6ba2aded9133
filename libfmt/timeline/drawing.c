#include "libfmt/timeline/drawing.h"

#include <inttypes.h>

#include "libfmt/query/titles.h"
#include "libfmt/text/units.h"
#include "libfmt/timeline/timeline_plan.h"

enum { WRITE_BYTES = 128 << 10 };

struct open_slice {
    struct slice slice;
    bool is_drawn;
};

struct walker {
    struct drawing drawing;
    const struct drawing_encoder *encoder;
    FILE *file;
    struct timeline_plan plan;
    size_t next_kept, next_straddler, next_paired;
    uint64_t number, last_ns, end_ns;
    ARRAY(struct open_slice) calls;
    ARRAY(struct slice) spans;
    ARRAY(struct track_id) enclosing; // the tracks of the slices that are open on the thread
    struct index_map named;
    struct track_id track;
    bool has_started; // the thread at hand
};

const char *drawing_slice_name(const struct drawing *drawing, uint32_t row) {
    const struct row *entry = &drawing->timeline->rows->list.items[row];
    const struct function *function =
        &drawing->timeline->trace->dump.functions.items[entry->function];
    return function->kind == FUNCTION_SPAN ? function->name : row ? entry->label : STALL_NAME;
}

void drawing_each_fact(struct drawing *drawing, const char *cut,
                       void (*put)(struct drawing *, void *, const char *, const char *),
                       void *context) {
    const struct dump *dump = &drawing->timeline->trace->dump;
    AUTO_FREE char *command = trace_command(drawing->timeline->trace);
    put(drawing, context, "fprof.command", command);
    if (dump->runs.count)
        put(drawing, context, "fprof.host", dump->runs.items[0].host);
    if (cut)
        put(drawing, context, "fprof.cut", cut);
    ARRAY_EACH(pair, dump->metadata)
        put(drawing, context, pair->key, pair->value);
}

static struct slice span_slice(const struct walker *walker, const struct batch *batch, size_t i) {
    uint32_t function = event_function(batch->events[i]);
    return (struct slice){
        .row = walker->drawing.timeline->rows->row_of[function],
        .category = walker->drawing.timeline->trace->dump.functions.items[function].category,
        .args = batch->extra[i] == NO_INDEX ? NULL : &batch->marks.items[batch->extra[i]],
        .track = walker->track};
}

static size_t measured(struct walker *walker) {
    size_t size = walker->drawing.out.count;
    walker->drawing.out.count = 0;
    return size;
}

static uint32_t measure_slice(struct walker *walker, const struct slice *slice) {
    walker->encoder->slice(&walker->drawing, slice, true, walker->end_ns);
    walker->encoder->slice(&walker->drawing, slice, false, walker->end_ns);
    return (uint32_t)measured(walker);
}

static uint32_t measure_name(const struct walker *walker, uint32_t row) {
    uint32_t overhead = walker->encoder->interning_bytes;
    return overhead ? overhead + (uint32_t)strlen(drawing_slice_name(&walker->drawing, row)) : 0;
}

static size_t measure_mark(void *context, const struct batch *batch, size_t i) {
    struct walker *walker = context;
    if (event_kind(batch->events[i]) == EVENT_SPAN_BEGIN) {
        struct slice slice = span_slice(walker, batch, i);
        slice.own_track = UINT32_MAX;
        return measure_slice(walker, &slice);
    }
    if (event_kind(batch->events[i]) == EVENT_MARK)
        walker->encoder->mark(&walker->drawing, &batch->marks.items[batch->extra[i]], walker->track,
                              walker->end_ns, UINT32_MAX, false);
    return measured(walker);
}

static void make_plan(struct walker *walker, struct drawing_limits limits) {
    struct drawing *drawing = &walker->drawing;
    const struct dump *dump = &drawing->timeline->trace->dump;
    drawing->measuring = true;
    walker->track =
        (struct track_id){dump->id_bound + (uint32_t)dump->processes.count, dump->id_bound};
    walker->end_ns = 10 * dump->duration_ns; // the last events of a killed thread come later
    AUTO_FREE uint32_t *call_bytes = allocate_zeroed(dump->functions.count, sizeof *call_bytes);
    AUTO_FREE uint32_t *name_bytes = allocate_zeroed(dump->functions.count, sizeof *name_bytes);
    for (size_t i = 0; limits.budget && i < dump->functions.count; i++) {
        struct slice slice = {.row = drawing->timeline->rows->row_of[i], .track = walker->track};
        call_bytes[i] = measure_slice(walker, &slice);
        name_bytes[i] = measure_name(walker, slice.row);
    }
    struct timeline_costs costs = {.call_bytes = call_bytes,
                                   .name_bytes = name_bytes,
                                   .mark_bytes = measure_mark,
                                   .context = walker,
                                   .track_bytes = 256 + 2 * MAX_LABEL_BYTES};
    walker->encoder->start(drawing, NULL);
    costs.fixed_bytes = measured(walker) + 512; // for the end, and for saying what was cut
    timeline_plan_build(&walker->plan, drawing->timeline, &costs, limits.budget,
                        limits.min_duration_ns);
    drawing->measuring = false;
}

static void draw(struct walker *walker, const struct slice *slice, bool begins, uint64_t time_ns) {
    walker->encoder->slice(&walker->drawing, slice, begins, time_ns);
    walker->last_ns = time_ns;
    if (!slice->own_track && begins)
        ARRAY_PUSH(walker->enclosing, slice->track);
    else if (!slice->own_track)
        walker->enclosing.count--;
}

static bool keeps_next(struct walker *walker) {
    const struct timeline_plan *plan = &walker->plan;
    walker->number++;
    bool is_kept = walker->next_kept < plan->kept.count &&
                   plan->kept.items[walker->next_kept].number == walker->number;
    walker->next_kept += is_kept;
    return is_kept || plan->keeps_all;
}

static void begin_span(struct walker *walker, const struct batch *batch, size_t i) {
    const number_array *straddlers = &walker->plan.straddlers;
    struct slice slice = span_slice(walker, batch, i);
    walker->number++;
    if (walker->next_straddler < straddlers->count &&
        straddlers->items[walker->next_straddler] == walker->number)
        slice.own_track = ++walker->next_straddler;
    draw(walker, &slice, true, batch->time_ns[i]);
    slice.args = NULL;
    ARRAY_PUSH(walker->spans, slice);
}

static void draw_mark(struct walker *walker, struct mark mark, uint64_t time_ns) {
    struct paired_mark paired =
        mark_is_paired(&mark) && walker->next_paired < walker->plan.pairing.marks.count
            ? walker->plan.pairing.marks.items[walker->next_paired++]
            : (struct paired_mark){0};
    if (paired.verdict == PAIRING_RESTART)
        mark.code = MARK_FLOW_STEP;
    bool is_enclosed = walker->enclosing.count &&
                       ARRAY_LAST(walker->enclosing).pid == walker->track.pid &&
                       ARRAY_LAST(walker->enclosing).tid == walker->track.tid;
    if (paired.verdict != PAIRING_ORPHAN) {
        walker->encoder->mark(&walker->drawing, &mark, walker->track, time_ns, paired.chain,
                              is_enclosed);
        walker->last_ns = time_ns;
    }
}

static void take_event(struct walker *walker, const struct batch *batch, size_t i) {
    uint32_t event = batch->events[i];
    uint64_t time_ns = batch->time_ns[i];
    if (event_enters(event)) {
        struct open_slice call = {
            .slice = {.row = walker->drawing.timeline->rows->row_of[event_function(event)],
                      .track = walker->track},
            .is_drawn =
                timeline_draws(&walker->drawing.timeline->trace->dump, event_function(event)) &&
                keeps_next(walker)};
        ARRAY_PUSH(walker->calls, call);
        if (call.is_drawn)
            draw(walker, &call.slice, true, time_ns);
    } else if (event_leaves(event)) {
        const struct open_slice *call = &walker->calls.items[--walker->calls.count];
        if (call->is_drawn)
            draw(walker, &call->slice, false, time_ns);
    } else if (event_kind(event) == EVENT_SPAN_BEGIN) {
        begin_span(walker, batch, i);
    } else if (event_kind(event) == EVENT_SPAN_END) {
        draw(walker, &walker->spans.items[--walker->spans.count], false, time_ns);
    } else if (event_kind(event) == EVENT_MARK) {
        draw_mark(walker, batch->marks.items[batch->extra[i]], time_ns);
    } else if (event_kind(event) == EVENT_STALL && keeps_next(walker)) {
        struct slice stall = {.track = walker->track};
        draw(walker, &stall, true, MAXIMUM(batch->extra[i], walker->last_ns));
        draw(walker, &stall, false, time_ns);
    }
}

// A name is written again only if it has changed.
static bool is_news(struct walker *walker, uint32_t pid, uint64_t tid, const char *name) {
    uint32_t check = (uint32_t)hash_of(name, strlen(name)) >> 1;
    uint32_t known = index_map_get(&walker->named, pid, tid);
    index_map_remove(&walker->named, pid, tid);
    index_map_add(&walker->named, pid, tid, check);
    return known != check;
}

static void follow_track(struct walker *walker, const struct batch *batch) {
    const struct dump *dump = &walker->drawing.timeline->trace->dump;
    const struct thread *thread = &dump->threads.items[batch->thread];
    const struct process *process = &dump->processes.items[thread->process];
    const struct process_identity *identity =
        &walker->drawing.timeline->trace->namesakes.processes[thread->process];
    uint32_t pid = batch->track.pid == process->pid ? identity->track_pid : batch->track.pid;
    struct track_id track = walker->track = (struct track_id){pid, batch->track.tid};
    if (!walker->has_started) {
        walker->has_started = true;
        walker->last_ns = MAXIMUM(thread->start_ns, walker->drawing.timeline->selection->from_ns);
        walker->encoder->start_thread(&walker->drawing, track, walker->last_ns);
    }
    bool is_named = index_map_get(&walker->named, track.pid, track.tid) != NO_INDEX;
    const char *name = *batch->track.name ? batch->track.name : thread->name;
    AUTO_FREE char *title = identity->note
                                ? process_title(walker->drawing.timeline->trace, thread->process)
                                : copy_text(process->name);
    if (is_news(walker, track.pid, UINT64_MAX, title))
        walker->encoder->name_process(&walker->drawing, track.pid, title);
    if ((*batch->track.name || !is_named) && is_news(walker, track.pid, track.tid, name))
        walker->encoder->name_track(&walker->drawing, track, name);
}

static bool drain(struct walker *walker) {
    if (walker->drawing.out.count)
        fwrite(walker->drawing.out.items, 1, measured(walker), walker->file);
    return !ferror(walker->file);
}

static bool take_batch(void *context, const struct batch *batch) {
    struct walker *walker = context;
    // A thread that the filters leave nothing of needs no track.
    if (batch->is_first)
        walker->has_started = false;
    if (batch->count)
        follow_track(walker, batch);
    for (size_t i = 0; i < batch->count; i++) {
        take_event(walker, batch, i);
        if (walker->drawing.out.count > WRITE_BYTES && !drain(walker))
            return false;
    }
    return true;
}

static char *describe_cut(const struct timeline_plan *plan, uint64_t budget) {
    if (!plan->over_budget && !plan->marks_exceed_budget)
        return NULL;
    return format_text(
        "%" PRIu64 " of %s, none longer than %s, are left out to fit the budget of %s%s",
        plan->over_budget, format_count(plan->calls, "call").text,
        format_duration(plan->longest_cut_ns).text, format_size(budget).text,
        plan->marks_exceed_budget ? "; spans and marks are all kept, and may exceed it" : "");
}

void drawing_write(const struct timeline *timeline, struct drawing_limits limits, FILE *file,
                   const struct drawing_encoder *encoder, void *state) {
    struct walker walker = {
        .drawing = {.timeline = timeline, .state = state}, .encoder = encoder, .file = file};
    make_plan(&walker, limits);
    AUTO_FREE char *cut = describe_cut(&walker.plan, limits.budget);
    if (cut)
        warn_user(timeline->log->messages,
                  "%s; --budget 0 keeps all, and --time or --focus narrows the timeline", cut);
    if (walker.plan.pairing.misuses)
        warn_user(timeline->log->messages,
                  "%s of flows and async spans had no beginning in this timeline, or began twice",
                  format_count(walker.plan.pairing.misuses, "mark").text);
    encoder->start(&walker.drawing, cut);
    timeline_read(timeline, take_batch, &walker);
    encoder->finish(&walker.drawing);
    drain(&walker);
    timeline_plan_free(&walker.plan);
    index_map_free(&walker.named);
    free(walker.drawing.out.items);
    free(walker.calls.items);
    free(walker.spans.items);
    free(walker.enclosing.items);
}
