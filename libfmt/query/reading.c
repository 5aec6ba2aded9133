#include "libfmt/query/reading.h"

#include "libfmt/query/filter.h"

// The first try at a thread's end, and how much longer each next one is.
enum { END_EVENTS = 1 << 12, END_NS = 1000000, END_GROWTH = 8 };

void read_log_init(struct read_log *log, const struct trace *trace, struct messages *messages) {
    *log = (struct read_log){.messages = messages,
                             .was_read =
                                 allocate_zeroed(trace->dump.threads.count, sizeof *log->was_read)};
    findings_merge(&log->findings, &trace->dump.at_open);
}

void read_log_free(struct read_log *log) {
    findings_free(&log->findings);
    free(log->was_read);
    *log = (struct read_log){0};
}

void read_log_take_findings(struct read_log *log, const uint32_t *threads, size_t count,
                            struct findings *findings) {
    bool is_repeat = false;
    for (size_t i = 0; i < count; i++) {
        is_repeat |= log->was_read[threads[i]];
        log->was_read[threads[i]] = true;
    }
    if (!is_repeat)
        findings_merge(&log->findings, findings);
    findings_free(findings);
}

void read_log_show_progress(const struct read_log *log, uint64_t done, uint64_t total) {
    if (log->progress && done < total)
        log->progress(done, total);
}

void read_log_hide_progress(const struct read_log *log) {
    if (log->progress)
        log->progress(1, 1);
}

static struct stretch selected_stretch(const struct trace *trace, const struct selection *selection,
                                       uint32_t thread) {
    return selection->has_window
               ? stretch_between(&trace->dump, thread, selection->from_ns, selection->to_ns)
               : stretch_of_thread(&trace->dump, thread);
}

stretch_array selection_stretches(const struct trace *trace, const struct selection *selection,
                                  uint64_t *event_count) {
    stretch_array stretches = {0};
    *event_count = 0;
    for (size_t i = 0; i < selection->thread_count; i++) {
        ARRAY_PUSH(stretches, selected_stretch(trace, selection, selection->threads[i]));
        *event_count += ARRAY_LAST(stretches).event_count;
    }
    return stretches;
}

// One pass over some stretches.
struct pass {
    struct read_log *log;
    struct filter filter;
    struct findings findings;
    uint64_t done, total; // events; a total of 0 shows no progress
};

static struct pass pass_start(const struct trace *trace, const struct selection *selection,
                              struct read_log *log, batch_sink *sink, void *context) {
    return (struct pass){
        .log = log,
        .filter = {.trace = trace, .selection = selection, .sink = sink, .context = context}};
}

static bool pass_take(void *context, const struct batch *batch) {
    struct pass *pass = context;
    read_log_show_progress(pass->log, pass->done += batch->count, pass->total);
    pass->log->end_ns = MAXIMUM(pass->log->end_ns, batch_end_ns(batch));
    return filter_apply(&pass->filter, batch);
}

static bool pass_read(struct pass *pass, const struct stretch *stretches, size_t count) {
    bool finished =
        read_stretches(&pass->filter.trace->dump, stretches, count,
                       pass->filter.selection->raw_times, &pass->findings, pass_take, pass);
    read_log_hide_progress(pass->log);
    return finished;
}

static void pass_finish(struct pass *pass, const uint32_t *threads, size_t count) {
    filter_take_findings(&pass->filter, &pass->findings);
    read_log_take_findings(pass->log, threads, count, &pass->findings);
    filter_free(&pass->filter);
}

bool selection_read(const struct trace *trace, const struct selection *selection,
                    struct read_log *log, batch_sink *sink, void *context) {
    struct pass pass = pass_start(trace, selection, log, sink, context);
    stretch_array stretches = selection_stretches(trace, selection, &pass.total);
    bool finished = pass_read(&pass, stretches.items, stretches.count);
    pass_finish(&pass, selection->threads, selection->thread_count);
    free(stretches.items);
    return finished;
}

// Sets `*is_all` if a larger scale would add nothing.
static struct stretch end_of_thread(const struct trace *trace, const struct selection *selection,
                                    uint32_t thread, uint64_t scale, bool *is_all) {
    const struct dump *dump = &trace->dump;
    uint64_t end_ns = MINIMUM(selection->to_ns, dump->threads.items[thread].alive_ns);
    uint64_t from_ns = MAXIMUM(selection->from_ns, end_ns - MINIMUM(end_ns, END_NS * scale));
    struct stretch stretch = selection->has_window
                                 ? stretch_between(dump, thread, from_ns, selection->to_ns)
                                 : stretch_of_last(dump, thread, END_EVENTS * scale);
    *is_all = stretch.starts_thread || (selection->has_window && from_ns == selection->from_ns);
    return stretch;
}

void selection_read_end(const struct trace *trace, const struct selection *selection,
                        uint32_t thread, struct read_log *log, batch_sink *sink,
                        bool (*is_enough)(void *context), void *context) {
    struct pass pass = pass_start(trace, selection, log, sink, context);
    bool is_all = false;
    for (uint64_t scale = 1; scale == 1 || !(is_all || is_enough(context)); scale *= END_GROWTH) {
        struct stretch stretch =
            end_of_thread(trace, selection, thread, MINIMUM(scale, UINT64_MAX / END_NS), &is_all);
        findings_free(&pass.findings);
        pass.done = 0;
        pass.total = stretch.event_count;
        is_all |= !pass_read(&pass, &stretch, 1) || scale > UINT64_MAX / END_NS;
    }
    pass_finish(&pass, &thread, 1);
}

struct cursor {
    struct pass pass;
    uint32_t thread;
    struct decoder *decoder;
    struct batch batch;
};

struct cursor *cursor_open(const struct trace *trace, const struct selection *selection,
                           uint32_t thread, struct read_log *log, batch_sink *sink, void *context) {
    struct cursor *cursor = allocate_zeroed(1, sizeof *cursor);
    cursor->pass = pass_start(trace, selection, log, sink, context);
    cursor->thread = thread;
    cursor->decoder = decoder_new(&trace->dump, selection->raw_times, &cursor->pass.findings);
    decoder_start_stretch(cursor->decoder, selected_stretch(trace, selection, thread));
    return cursor;
}

bool cursor_advance(struct cursor *cursor) {
    if (cursor->batch.is_last || cursor->pass.filter.window.phase == AFTER_WINDOW)
        return false;
    decoder_next(cursor->decoder, &cursor->batch);
    return pass_take(&cursor->pass, &cursor->batch);
}

void cursor_close(struct cursor *cursor) {
    pass_finish(&cursor->pass, &cursor->thread, 1);
    decoder_free(cursor->decoder);
    batch_free(&cursor->batch);
    free(cursor);
}
