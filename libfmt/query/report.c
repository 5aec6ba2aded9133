#include "libfmt/query/report.h"

#include "libfmt/text/text.h"

bool report_open(struct report *report, const char *const *paths, size_t path_count,
                 const struct report_options *options, struct messages *messages) {
    *report = (struct report){.options = *options, .messages = messages};
    if (!dump_open(&report->dump, paths, path_count, messages))
        return false;
    report->symbols = symbols_new(&report->dump, &options->symbols, messages);
    report->was_read = allocate_zeroed(report->dump.threads.count, sizeof *report->was_read);
    report->findings = report->dump.at_open;
    report->dump.at_open = (struct findings){0};
    filter_build(&report->filter, &options->filter, &report->dump, report->symbols, messages);
    report->threads =
        (struct thread_list){report->filter.threads.items, report->filter.threads.count};
    return true;
}

void report_close(struct report *report) {
    for (size_t style = 0; style < NAME_STYLES; style++)
        rows_free(&report->rows[style]);
    free(report->was_read);
    findings_free(&report->findings);
    filter_free(&report->filter);
    symbols_free(report->symbols);
    dump_close(&report->dump);
}

const struct batch *report_filter(struct report *report, struct filter_state *state,
                                  const struct batch *batch) {
    if (batch->count)
        report->end_ns = MAXIMUM(report->end_ns, batch->time_ns[batch->count - 1]);
    return filter_apply(&report->filter, state, batch);
}

void report_hide_progress(const struct report *report) {
    if (report->options.progress)
        report->options.progress(1, 1);
}

struct reading {
    struct report *report;
    struct filter_state filter;
    batch_sink *sink;
    void *context;
    uint64_t done, total;
};

static bool pass_on(void *context, const struct batch *batch) {
    struct reading *reading = context;
    reading->done += batch->count;
    if (reading->report->options.progress && reading->done < reading->total)
        reading->report->options.progress(reading->done, reading->total);
    return reading->sink(reading->context, report_filter(reading->report, &reading->filter, batch));
}

bool report_read(struct report *report, batch_sink *sink, void *context) {
    struct reading reading = {.report = report, .sink = sink, .context = context};
    bool is_repeat = false;
    for (size_t i = 0; i < report->threads.count; i++) {
        reading.total += report_thread(report, i)->event_count;
        is_repeat |= report->was_read[report->threads.indices[i]];
        report->was_read[report->threads.indices[i]] = true;
    }
    struct findings repeated = {0};
    bool finished = read_threads(&report->dump, report->threads.indices, report->threads.count,
                                 report->options.raw_times,
                                 is_repeat ? &repeated : &report->findings, pass_on, &reading);
    report_hide_progress(report);
    findings_free(&repeated);
    filter_state_free(&reading.filter);
    return finished;
}

const struct rows *report_rows(struct report *report, enum name_style style) {
    if (!report->rows[style].row_of)
        rows_build(&report->rows[style], &report->dump, report->symbols, ROWS_OF_FUNCTIONS, style);
    return &report->rows[style];
}

const struct thread *report_thread(const struct report *report, size_t index) {
    return &report->dump.threads.items[report->threads.indices[index]];
}

char *report_command(const struct report *report) {
    const struct dump *dump = &report->dump;
    if (dump->runs.count && *dump->runs.items[0].command)
        return text_clean(dump->runs.items[0].command);
    return text_clean(dump->processes.count ? dump->processes.items[0].name : "unknown command");
}

static char *title(const char *name, uint32_t id) {
    AUTO_FREE char *clean = text_clean(name);
    return format_text("%s (%u)", clean, id);
}

char *thread_title(const struct thread *thread) {
    return title(thread->name, thread->tid);
}

char *process_title(const struct process *process) {
    return title(process->name, process->pid);
}
