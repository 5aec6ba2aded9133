#include "libfmt/query/reading.h"

#include "libfmt/query/filter.h"

void read_log_init(struct read_log *log, const struct trace *trace, struct messages *messages) {
    const struct findings *at_open = &trace->dump.at_open;
    *log = (struct read_log){.messages = messages,
                             .findings = *at_open,
                             .was_read =
                                 allocate_zeroed(trace->dump.threads.count, sizeof *log->was_read)};
    memset(&log->findings.damage, 0, sizeof log->findings.damage);
    ARRAY_EACH(damage, at_open->damage)
        ARRAY_PUSH(log->findings.damage, *damage);
}

void read_log_free(struct read_log *log) {
    findings_free(&log->findings);
    free(log->was_read);
    *log = (struct read_log){0};
}

void read_log_hide_progress(const struct read_log *log) {
    if (log->progress)
        log->progress(1, 1);
}

static void note_end(struct read_log *log, const struct batch *batch) {
    if (batch->count)
        log->end_ns = MAXIMUM(log->end_ns, batch->time_ns[batch->count - 1]);
}

struct reading {
    struct read_log *log;
    struct filter filter;
    batch_sink *sink;
    void *context;
    uint64_t done, total;
};

static bool pass_on(void *context, const struct batch *batch) {
    struct reading *reading = context;
    reading->done += batch->count;
    if (reading->log->progress && reading->done < reading->total)
        reading->log->progress(reading->done, reading->total);
    note_end(reading->log, batch);
    return reading->sink(reading->context, filter_apply(&reading->filter, batch));
}

bool selection_read(const struct trace *trace, const struct selection *selection,
                    struct read_log *log, batch_sink *sink, void *context) {
    struct reading reading = {.log = log,
                              .filter = {.trace = trace, .selection = selection},
                              .sink = sink,
                              .context = context};
    bool is_repeat = false;
    for (size_t i = 0; i < selection->thread_count; i++) {
        reading.total += selected_thread(trace, selection, i)->event_count;
        is_repeat |= log->was_read[selection->threads[i]];
        log->was_read[selection->threads[i]] = true;
    }
    struct findings repeated = {0};
    bool finished = read_threads(&trace->dump, selection->threads, selection->thread_count,
                                 selection->raw_times, is_repeat ? &repeated : &log->findings,
                                 pass_on, &reading);
    read_log_hide_progress(log);
    findings_free(&repeated);
    filter_free(&reading.filter);
    return finished;
}

struct cursor {
    struct read_log *log;
    struct findings repeated;
    struct decoder *decoder;
    struct batch batch;
    struct filter filter;
};

struct cursor *cursor_open(const struct trace *trace, const struct selection *selection,
                           uint32_t thread, struct read_log *log) {
    struct cursor *cursor = allocate_zeroed(1, sizeof *cursor);
    *cursor = (struct cursor){.log = log, .filter = {.trace = trace, .selection = selection}};
    cursor->decoder = decoder_new(&trace->dump, selection->raw_times,
                                  log->was_read[thread] ? &cursor->repeated : &log->findings);
    log->was_read[thread] = true;
    decoder_start(cursor->decoder, thread);
    return cursor;
}

const struct batch *cursor_next(struct cursor *cursor) {
    if (cursor->batch.is_last || cursor->filter.window.phase == AFTER_WINDOW)
        return NULL;
    decoder_next(cursor->decoder, &cursor->batch);
    note_end(cursor->log, &cursor->batch);
    return filter_apply(&cursor->filter, &cursor->batch);
}

void cursor_close(struct cursor *cursor) {
    decoder_free(cursor->decoder);
    batch_free(&cursor->batch);
    filter_free(&cursor->filter);
    findings_free(&cursor->repeated);
    free(cursor);
}
