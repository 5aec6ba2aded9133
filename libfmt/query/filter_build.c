// Decides once, for each function and thread, what the user's patterns make of it.
#include <fnmatch.h>

#include "libfmt/query/filter.h"
#include "libfmt/symbols/rows.h"
#include "libfmt/text/name_fit.h"
#include "libfmt/text/suggest.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

struct builder {
    struct filter *filter;
    struct symbols *symbols;
    struct messages *messages;
};

// Plain text matches too: operator[] and operator* are names, not globs.
static bool matches(const char *pattern, const char *text) {
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

// Tells whether a function matches, and gives the name to suggest if none does.
typedef bool matcher(struct symbols *symbols, uint32_t function, const char *pattern,
                     const char **name);

static bool matches_name(struct symbols *symbols, uint32_t function, const char *pattern,
                         const char **name) {
    const struct names *names = symbols_names(symbols, function);
    *name = names->brief;
    // Only a pattern with a space sees the return type, or std::* would take whatever returns one.
    return matches(pattern, names->brief) || matches(pattern, names->signature) ||
           strcmp(pattern, names->raw) == 0 ||
           (strchr(pattern, ' ') && matches(pattern, names->full));
}

// The pattern may match the whole path, any tail of it, or a folder that it lies in.
static bool matches_path(const char *pattern, const char *path, const char **name) {
    *name = path ? path_name(path) : NULL;
    AUTO_FREE char *inside =
        format_text("%s%s*", pattern, *pattern && pattern[strlen(pattern) - 1] == '/' ? "" : "/");
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (matches(pattern, tail) || (strchr(pattern, '/') && matches(inside, tail)))
            return true;
    return false;
}

static bool matches_file(struct symbols *symbols, uint32_t function, const char *pattern,
                         const char **name) {
    return matches_path(pattern, symbols_place(symbols, function).file, name);
}

static bool matches_module(struct symbols *symbols, uint32_t function, const char *pattern,
                           const char **name) {
    return matches_path(pattern, symbols_module(symbols, function), name);
}

static bool is_shown_as(const char *title, const char *pattern) {
    if (!strstr(pattern, "…") && !strchr(pattern, ':'))
        return strcmp(pattern, title) == 0;
    AUTO_FREE char *fitted = name_fit(title, text_width(pattern));
    return strcmp(pattern, fitted) == 0;
}

// People paste what a table shows, such as "helper (a.c)", "sort ×3" or "…vector::begin:878".
static bool apply_to_label(const struct builder *builder, const char *pattern, uint8_t rule) {
    const struct dump *dump = builder->filter->dump;
    struct rows rows;
    rows_build(&rows, dump, builder->symbols, ROWS_OF_FUNCTIONS, NAMES_SHORT);
    bool found = false;
    for (uint32_t i = FUNCTION_ROOT + 1; i < dump->functions.count; i++) {
        const struct row *row = &rows.list.items[rows.row_of[i]];
        AUTO_FREE char *title = row_title(row);
        if (is_shown_as(row->label, pattern) || is_shown_as(title, pattern)) {
            builder->filter->rules[i] |= rule;
            found = true;
        }
    }
    rows_free(&rows);
    return found;
}

static void apply_patterns(const struct builder *builder, const char *option,
                           const text_array *patterns, matcher *match, uint8_t rule) {
    struct filter *filter = builder->filter;
    size_t count = filter->dump->functions.count;
    ARRAY_EACH(pattern, *patterns) {
        filter->rules = filter->rules ?: allocate_zeroed(count, sizeof *filter->rules);
        struct suggestions near = {.wanted = *pattern};
        bool found = false;
        for (uint32_t i = FUNCTION_ROOT + 1; i < count; i++) {
            const char *name;
            if (match(builder->symbols, i, *pattern, &name)) {
                filter->rules[i] |= rule;
                found = true;
            } else if (!found && name && i >= PSEUDO_FUNCTIONS) {
                suggestions_consider(&near, name);
            }
        }
        if (!found && !(match == matches_name && apply_to_label(builder, *pattern, rule))) {
            AUTO_FREE char *hint = suggestions_text(&near);
            warn_user(builder->messages, "%s '%s' matches nothing%s", option, *pattern, hint);
        }
    }
}

static void choose_threads(const struct builder *builder, const struct filter_options *options) {
    const struct dump *dump = builder->filter->dump;
    AUTO_FREE bool *named = allocate_zeroed(dump->threads.count, sizeof *named);
    AUTO_FREE bool *in_process = allocate_zeroed(dump->threads.count, sizeof *in_process);
    ARRAY_EACH(pattern, options->threads) {
        struct suggestions near = {.wanted = *pattern};
        bool found = false;
        ARRAY_EACH(thread, dump->threads) {
            if (matches(*pattern, thread->name) ||
                strcmp(*pattern, format_short("%u", thread->tid).text) == 0)
                found = named[thread - dump->threads.items] = true;
            else
                suggestions_consider(&near, thread->name);
        }
        AUTO_FREE char *hint = suggestions_text(&near);
        if (!found)
            warn_user(builder->messages, "--thread '%s' matches nothing%s", *pattern,
                      *hint ? hint : "; `fprof info` lists the threads");
    }
    ARRAY_EACH(pid, options->pids) {
        bool found = false;
        ARRAY_EACH(thread, dump->threads)
            if (dump->processes.items[thread->process].pid == *pid)
                found = in_process[thread - dump->threads.items] = true;
        if (!found)
            warn_user(builder->messages,
                      "--pid %u matches nothing; `fprof info` lists the processes", *pid);
    }
    for (uint32_t i = 0; i < dump->threads.count; i++)
        if ((named[i] || !options->threads.count) && (in_process[i] || !options->pids.count))
            ARRAY_PUSH(builder->filter->threads, i);
}

void filter_build(struct filter *filter, const struct filter_options *options,
                  const struct dump *dump, struct symbols *symbols, struct messages *messages) {
    *filter = (struct filter){.dump = dump,
                              .has_focus = options->focus.count && !options->keeps_callers,
                              .has_window = options->has_window,
                              .from_ns = options->from_ns,
                              .to_ns = options->to_ns};
    struct builder builder = {filter, symbols, messages};
    apply_patterns(&builder, "--focus", &options->focus, matches_name, RULE_FOCUS);
    apply_patterns(&builder, "--exclude", &options->exclude, matches_name, RULE_EXCLUDE);
    apply_patterns(&builder, "--hide", &options->hide, matches_name, RULE_HIDE);
    apply_patterns(&builder, "--hide-file", &options->hide_files, matches_file, RULE_HIDE);
    apply_patterns(&builder, "--hide-module", &options->hide_modules, matches_module, RULE_HIDE);
    choose_threads(&builder, options);
}

void filter_free(struct filter *filter) {
    free(filter->rules);
    free(filter->threads.items);
    *filter = (struct filter){0};
}
