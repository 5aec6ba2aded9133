#include "libfmt/query/selection.h"

#include "libfmt/query/pattern.h"
#include "libfmt/text/suggest.h"
#include "libfmt/text/units.h"

struct pattern_option {
    const char *name;
    const text_array *patterns;
    enum pattern_subject subject;
    uint8_t rule;
};

// Returns NULL if there are no patterns.
static uint8_t *make_rules(const struct trace *trace, const struct filter_options *options,
                           struct messages *messages) {
    const struct pattern_option all[] = {
        {"--focus", &options->focus, PATTERN_OF_NAMES, RULE_FOCUS},
        {"--exclude", &options->exclude, PATTERN_OF_NAMES, RULE_EXCLUDE},
        {"--hide", &options->hide, PATTERN_OF_NAMES, RULE_HIDE},
        {"--hide-file", &options->hide_files, PATTERN_OF_FILES, RULE_HIDE},
        {"--hide-module", &options->hide_modules, PATTERN_OF_MODULES, RULE_HIDE},
    };
    uint8_t *rules = NULL;
    for (const struct pattern_option *option = all; option < all + COUNT_OF(all); option++) {
        ARRAY_EACH(pattern, *option->patterns) {
            rules = rules ?: allocate_zeroed(trace->dump.functions.count, sizeof *rules);
            index_array found = pattern_find(trace, option->subject, *pattern);
            ARRAY_EACH(function, found)
                rules[*function] |= option->rule;
            if (!found.count) {
                AUTO_FREE char *hint = pattern_hint(trace, option->subject, *pattern);
                warn_user(messages, "%s '%s' matches nothing%s", option->name, *pattern, hint);
            }
            free(found.items);
        }
    }
    return rules;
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
    *selection = (struct selection){.rules = make_rules(trace, filter, messages),
                                    .has_focus = filter->focus.count && !filter->keeps_callers,
                                    .marks_focus = filter->focus.count,
                                    .has_window = filter->has_window,
                                    .raw_times = options->raw_times};
    choose_threads(selection, &trace->dump, filter, messages);
    return !filter->has_window ||
           period_resolve(&filter->period, trace->dump.origin_ns, trace->dump.duration_ns,
                          &selection->from_ns, &selection->to_ns, messages);
}

void selection_free(struct selection *selection) {
    free((void *)selection->rules);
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
