#include "libfmt/query/selection.h"

#include "libfmt/query/pattern.h"
#include "libfmt/query/sampled.h"
#include "libfmt/text/suggest.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

struct pattern_option {
    const char *name;
    const text_array *patterns;
    enum pattern_subject subject;
    uint8_t rule;
};

static void describe(struct selection *selection, const char *option, const char *value) {
    AUTO_FREE char *before = (char *)selection->description, *clean = text_clean(value);
    selection->description = format_text("%s%s%s%s%s", before ?: "", before ? " " : "", option,
                                         *clean ? " " : "", clean);
}

static void apply_pattern(uint8_t *rules, const struct trace *trace,
                          const struct pattern_option *option, const char *pattern,
                          struct messages *messages) {
    index_array found = pattern_find(trace, option->subject, pattern);
    size_t skipped = 0;
    ARRAY_EACH(function, found) {
        rules[*function] |= option->rule;
        skipped += trace_skips(trace, *function);
    }
    if (!found.count) {
        AUTO_FREE char *hint = pattern_hint(trace, option->subject, pattern);
        warn_user(messages, "%s '%s' matches nothing%s", option->name, pattern, hint);
    } else if (skipped && option->rule != RULE_HIDE) {
        warn_user(messages, "%s '%s' %s skipped in recording; record with --keep '%s'",
                  option->name, pattern,
                  skipped == found.count ? "matches only what was"
                                         : "misses some functions, which were",
                  pattern);
    }
    free(found.items);
}

static void choose_calls(struct selection *selection, const struct trace *trace,
                         const struct filter_options *options, struct messages *messages) {
    const struct pattern_option all[] = {
        {"--focus", &options->focus, PATTERN_OF_NAMES, RULE_FOCUS},
        {"--exclude", &options->exclude, PATTERN_OF_NAMES, RULE_EXCLUDE},
        {"--drop", &options->drop, PATTERN_OF_NAMES, RULE_DROP},
        {"--hide", &options->hide, PATTERN_OF_NAMES, RULE_HIDE},
        {"--hide-file", &options->hide_files, PATTERN_OF_FILES, RULE_HIDE},
        {"--hide-module", &options->hide_modules, PATTERN_OF_MODULES, RULE_HIDE},
    };
    uint8_t *rules = allocate_zeroed(trace->dump.functions.count, sizeof *rules);
    for (const struct pattern_option *option = all; option < all + COUNT_OF(all); option++) {
        ARRAY_EACH(pattern, *option->patterns) {
            apply_pattern(rules, trace, option, *pattern, messages);
            if (option->rule != RULE_FOCUS || selection->has_focus)
                describe(selection, option->name, *pattern);
        }
    }
    if (options->on_cpu) {
        rules[FUNCTION_BLOCKED] |= RULE_DROP;
        rules[FUNCTION_RUNNABLE] |= RULE_DROP;
        describe(selection, "--on-cpu", "");
    }
    uint8_t in_use = 0;
    for (uint32_t i = 0; i < trace->dump.functions.count; i++)
        in_use |= rules[i] |= trace_skips(trace, i) ? RULE_SKIP : 0;
    selection->has_drops = in_use & RULE_DROP;
    selection->has_hides = in_use & RULE_HIDE;
    if (in_use || selection->marks_focus)
        selection->rules = rules;
    else
        free(rules);
}

// Exact, in as few digits as that takes; empty for an open end.
static struct short_text edge_text(uint64_t ns) {
    struct short_text edge = format_moment(ns);
    size_t length = strlen(edge.text) - strlen("s");
    while (edge.text[length - 1] == '0')
        length--;
    length -= edge.text[length - 1] == '.';
    return ns && ns < UINT64_MAX ? format_short("%.*ss", (int)length, edge.text)
                                 : (struct short_text){""};
}

static bool choose_window(struct selection *selection, const struct dump *dump,
                          const struct period *period, struct messages *messages) {
    if (!period_resolve(period, dump->origin_ns, dump->duration_ns, &selection->from_ns,
                        &selection->to_ns, messages))
        return false;
    AUTO_FREE char *window =
        format_text("%s..%s", edge_text(selection->from_ns).text, edge_text(selection->to_ns).text);
    describe(selection, "--time", window);
    return true;
}

static void choose_threads(struct selection *selection, const struct dump *dump,
                           const struct filter_options *options, struct messages *messages) {
    AUTO_FREE bool *named = allocate_zeroed(dump->threads.count, sizeof *named);
    AUTO_FREE bool *in_process = allocate_zeroed(dump->threads.count, sizeof *in_process);
    ARRAY_EACH(pattern, options->threads) {
        struct suggestions near = {.wanted = *pattern};
        bool found = false;
        ARRAY_EACH(thread, dump->threads) {
            if (pattern_matches_text(*pattern, thread->name) ||
                strcmp(*pattern, format_short("%u", thread->tid).text) == 0)
                found = named[thread - dump->threads.items] = true;
            else
                suggestions_consider(&near, thread->name);
        }
        AUTO_FREE char *hint = suggestions_text(&near);
        if (!found)
            warn_user(messages, "--thread '%s' matches nothing%s", *pattern,
                      *hint ? hint : "; `fprof info` lists the threads");
    }
    ARRAY_EACH(pid, options->pids) {
        bool found = false;
        ARRAY_EACH(thread, dump->threads)
            if (dump->processes.items[thread->process].pid == *pid)
                found = in_process[thread - dump->threads.items] = true;
        if (!found)
            warn_user(messages, "--pid %u matches nothing; `fprof info` lists the processes", *pid);
    }
    uint32_t *chosen = allocate_zeroed(dump->threads.count, sizeof *chosen);
    selection->threads = chosen;
    for (uint32_t i = 0; i < dump->threads.count; i++)
        if ((named[i] || !options->threads.count) && (in_process[i] || !options->pids.count))
            chosen[selection->thread_count++] = i;
}

bool selection_build(struct selection *selection, const struct trace *trace,
                     const struct report_options *options, struct messages *messages) {
    const struct filter_options *filter = &options->filter;
    *selection = (struct selection){.has_focus = filter->focus.count && !filter->keeps_callers,
                                    .marks_focus = filter->focus.count,
                                    .has_window = filter->has_window,
                                    .raw_times = options->raw_times};
    choose_calls(selection, trace, filter, messages);
    choose_threads(selection, &trace->dump, filter, messages);
    if (dump_has_cpu(&trace->dump))
        selection->is_estimated = sampled_find_estimated(trace);
    if (filter->on_cpu && !dump_has_cpu(&trace->dump))
        return fail(messages,
                    "--on-cpu cannot tell when the threads of %s waited; use record --cpu",
                    trace->dump.sources.items[0].name);
    if (filter->on_cpu &&
        !sampled_covers(&trace->dump, selection->threads, selection->thread_count))
        warn_user(messages,
                  "some threads have no records from --cpu, so --on-cpu keeps their waiting");
    return !filter->has_window || choose_window(selection, &trace->dump, &filter->period, messages);
}

void selection_free(struct selection *selection) {
    free((void *)selection->rules);
    free((void *)selection->is_estimated);
    free((void *)selection->description);
    free((void *)selection->threads);
    *selection = (struct selection){0};
}

struct selection selection_of_threads(const struct selection *whole, const uint32_t *threads,
                                      size_t count) {
    struct selection part = *whole;
    part.threads = threads;
    part.thread_count = count;
    return part;
}
