// What a dump is: its runs, clock, processes, threads and modules, and what was lost or repaired.
#include <inttypes.h>
#include <time.h>

#include "libfmt/query/caveats.h"
#include "libfmt/query/notices.h"
#include "libfmt/query/omissions.h"
#include "libfmt/query/sampled.h"
#include "libfmt/query/titles.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/timeline/pairing.h"
#include "libfmt/writers/writers.h"
#include "libraw/os/clock.h"

enum { KEY_WIDTH = 11 };

struct tally {
    const struct dump *dump;
    uint64_t *thread_calls;
    uint64_t calls, spans, marks, end_ns;
    struct pairing pairing;
};

static bool count_events(void *context, const struct batch *batch) {
    struct tally *tally = context;
    uint64_t calls = 0;
    for (size_t i = 0; i < batch->count; i++) {
        enum event_kind kind = event_kind(batch->events[i]);
        calls += kind == EVENT_ENTER && !is_wait(event_function(batch->events[i]));
        tally->spans += kind == EVENT_SPAN_BEGIN;
        tally->marks += kind == EVENT_MARK;
        if (kind == EVENT_MARK && mark_is_paired(&batch->marks.items[batch->extra[i]]))
            pairing_add(&tally->pairing, &batch->marks.items[batch->extra[i]],
                        tally->dump->threads.items[batch->thread].process, batch->time_ns[i]);
    }
    tally->calls += calls;
    tally->thread_calls[batch->thread] += calls;
    tally->end_ns = MAXIMUM(tally->end_ns, batch_end_ns(batch));
    return true;
}

__attribute__((format(printf, 3, 4))) static void
put_fact(const struct screen *screen, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_text_v(format, arguments), *clean = text_clean(text);
    va_end(arguments);
    fprintf(screen->out, "%s%-*s", key, KEY_WIDTH - (int)strlen(key), *key ? ":" : "");
    text_put_wrapped(screen->out, clean, screen->width, KEY_WIDTH);
}

static void put_run(const struct screen *screen, const struct dump *dump, const struct run *run) {
    char date[64] = "unknown";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(run->realtime_ns / NS_PER_SECOND)}, &parts))
        strftime(date, sizeof date, "%F %T %z", &parts);
    put_fact(screen, "command", "%s", run->command);
    put_fact(screen, "host", "%s", run->host);
    if (*run->rank)
        put_fact(screen, "rank", "%s", run->rank);
    put_fact(screen, "date", "%s", date);
    // Without `record`, the first process speaks for the run.
    const struct process *first = NULL;
    ARRAY_EACH(process, dump->processes)
        if (!first && process->source == run->source)
            first = process;
    AUTO_FREE char *ending = run->ending || !first ? ending_text(run->ending, run->ending_code)
                                                   : ending_text(first->ending, first->ending_code);
    put_fact(screen, "ended", "%s", ending);
}

static const char *clock_source(const struct clock_summary *clock) {
    if (!clock->counter)
        return "CLOCK_MONOTONIC";
    return clock->monotonic ? "the CPU's counter and CLOCK_MONOTONIC" : "the CPU's counter";
}

static void put_clock(const struct screen *screen, const struct dump *dump) {
    const struct clock_summary *clock = &dump->clock;
    uint64_t starved_ns = 0;
    ARRAY_EACH(run, dump->runs)
        starved_ns += run->starved_ns;
    struct short_text kind = {"precise"}, starved = {""};
    if (clock->tick_ns)
        kind = format_short("sampled every %s", format_duration(clock->tick_ns).text);
    if (starved_ns)
        starved = format_short("; starved for %s", format_duration(starved_ns).text);
    put_fact(screen, "clock", "%s, from %s; a hook costs %.1fns%s", kind.text, clock_source(clock),
             (double)clock->hook_cost / (1 << COST_SHIFT), starved.text);
}

static void put_findings(const struct screen *screen, const struct findings *findings,
                         const struct tally *tally) {
    const uint64_t *misuses = findings->misuses;
    uint64_t misuse_count = tally->pairing.misuses;
    for (size_t i = 0; i < MISUSES; i++)
        misuse_count += misuses[i];
    if (findings->lost_events || findings->damaged_places)
        put_fact(screen, "lost", "%s and %s; %s in %s",
                 format_count(findings->lost_events, "event").text,
                 format_duration(findings->lost_ns).text,
                 format_count(findings->damaged_bytes, "byte").text,
                 format_count(findings->damaged_places, "damaged place").text);
    else if (findings->missing_frames)
        put_fact(screen, "lost", "%s", format_count(findings->missing_frames, "frame").text);
    else
        put_fact(screen, "lost", "nothing between the first event and the last");
    put_fact(screen, "repaired", "%s, %s",
             format_count(findings->forced_exits, "missing exit").text,
             format_count(findings->stray_exits, "unmatched exit").text);
    put_fact(screen, "left open", "%s, %s", format_count(findings->unfinished_calls, "call").text,
             format_count(findings->unfinished_spans, "span").text);
    if (misuse_count)
        put_fact(screen, "misuse",
                 "%" PRIu64 " (end with no begin: %" PRIu64 ", null: %" PRIu64
                 ", NaN or infinite: %" PRIu64 ", out of range: %" PRIu64
                 ", unpaired flow or async mark: %" PRIu64 ")",
                 misuse_count, misuses[MISUSE_END], misuses[MISUSE_NULL],
                 misuses[MISUSE_NOT_FINITE], misuses[MISUSE_RANGE], tally->pairing.misuses);
}

static void put_omissions(const struct screen *screen, const struct trace *trace) {
    const struct dump *dump = &trace->dump;
    ARRAY_EACH(notice, dump->notices) {
        AUTO_FREE char *text = notice_text(notice);
        put_fact(screen, notice == dump->notices.items ? "notices" : "", "%s", text);
    }
    if (dump->has_dropped)
        put_fact(screen, "dropped", "the first %s, by --keep-last",
                 format_duration(dump->dropped_ns).text);
    index_array skipped = omissions_skipped(trace);
    if (skipped.count)
        put_fact(screen, "skipped", "%s", format_count(skipped.count, "function").text);
    ARRAY_EACH(function, skipped)
        put_fact(screen, "", "%s, by %s", symbols_names(trace->symbols, *function)->signature,
                 dump->functions.items[*function].skipped == SKIP_PATTERN ? "--skip"
                                                                          : "--max-overhead");
    free(skipped.items);
}

static void put_tasks(const struct screen *screen, const struct timeline *timeline,
                      const struct tally *tally) {
    const struct dump *dump = &timeline->trace->dump;
    put_fact(screen, "processes", "%zu", dump->processes.count);
    ARRAY_EACH(process, dump->processes) {
        AUTO_FREE char *ending = ending_text(process->ending, process->ending_code);
        AUTO_FREE char *title =
            process_title(timeline->trace, (uint32_t)(process - dump->processes.items));
        if (process->is_untraced)
            put_fact(screen, "", "%s, with no traced calls", title);
        else
            put_fact(screen, "", "%s, child of %u, %s: %s", title, process->parent_pid, ending,
                     process->command);
    }
    put_fact(screen, "threads", "%zu", timeline->selection->thread_count);
    for (size_t i = 0; i < timeline->selection->thread_count; i++) {
        const struct thread *thread = selected_thread(timeline->trace, timeline->selection, i);
        uint64_t calls = tally->thread_calls[timeline->selection->threads[i]];
        struct short_text cpu =
            format_short(", %s of CPU in %s", format_duration(thread->cpu_ns).text,
                         format_duration(thread->wall_ns).text);
        AUTO_FREE char *title = thread_title(timeline->trace, timeline->selection->threads[i]);
        put_fact(screen, "", "%s of process %u: %s%s", title,
                 dump->processes.items[thread->process].pid, format_count(calls, "call").text,
                 thread->wall_ns ? cpu.text : "");
    }
}

static void put_modules(const struct screen *screen, const struct timeline *timeline) {
    const struct dump *dump = &timeline->trace->dump;
    AUTO_FREE size_t *stored = allocate_zeroed(dump->modules.count, sizeof *stored);
    ARRAY_EACH(function, dump->functions)
        if (function->module != NO_INDEX && function->name)
            stored[function->module]++;
    put_fact(screen, "modules", "%zu", dump->modules.count);
    for (uint32_t i = 0; i < dump->modules.count; i++) {
        struct module_names names = symbols_of_module(timeline->trace->symbols, i, false);
        AUTO_FREE char *id = build_id_text(&dump->modules.items[i]);
        const char *origin = stored[i] == names.named ? ", in the dump" : ", from its file";
        put_fact(screen, "", "%s: %zu of %s named%s; build-id %s", dump->modules.items[i].path,
                 names.named, format_count(names.count, "function").text, names.named ? origin : "",
                 *id ? id : "none");
    }
}

static void write_info(const struct timeline *timeline, const struct output_options *options) {
    const struct screen *screen = &options->screen;
    const struct dump *dump = &timeline->trace->dump;
    AUTO_FREE uint64_t *thread_calls = allocate_zeroed(dump->threads.count, sizeof *thread_calls);
    struct tally tally = {.dump = dump, .thread_calls = thread_calls};
    timeline_read(timeline, count_events, &tally);
    pairing_judge(&tally.pairing);
    ARRAY_EACH(run, dump->runs)
        put_run(screen, dump, run);
    put_fact(screen, "duration", "%s", format_duration(tally.end_ns).text);
    put_clock(screen, dump);
    if (dump_has_cpu(dump))
        put_fact(screen, "cpu", "every context switch, and a sample for each %s of running",
                 format_duration(dump->cpu.period_ns).text);
    put_fact(screen, "calls", "%" PRIu64, tally.calls);
    if (tally.spans || tally.marks)
        put_fact(screen, "marks", "%s, %s", format_count(tally.spans, "span").text,
                 format_count(tally.marks, "other mark").text);
    put_fact(screen, "size", "%s (%.2f bytes a call)", format_size(dump->size).text,
             (double)dump->size / (double)(tally.calls ?: 1));
    put_findings(screen, &timeline->log->findings, &tally);
    ARRAY_EACH(pair, dump->metadata)
        put_fact(screen, pair == dump->metadata.items ? "metadata" : "", "%s = %s", pair->key,
                 pair->value);
    put_tasks(screen, timeline, &tally);
    put_modules(screen, timeline);
    put_omissions(screen, timeline->trace);
    pairing_free(&tally.pairing);
}

const struct writer info_writer = {.of_timeline = write_info};
