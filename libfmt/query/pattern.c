#include "libfmt/query/pattern.h"

#include <fnmatch.h>

#include "libfmt/text/name_fit.h"
#include "libfmt/text/suggest.h"
#include "libfmt/text/text.h"

// Plain text matches too: operator[] and operator* are names, not globs.
bool pattern_matches_text(const char *pattern, const char *text) {
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

// A "::" among parameters or template arguments belongs to another name, and does not count.
static bool matches_at_scope(const char *pattern, const char *name) {
    int brackets = 0;
    for (const char *at = name; *at; at++) {
        brackets += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (brackets || at[0] != ':' || at[1] != ':')
            continue;
        if (pattern_matches_text(pattern, starts_with(pattern, "::") ? at : at + 2))
            return true;
        if (starts_with(at + 2, "operator")) // its own brackets need not balance
            break;
    }
    return false;
}

// Only a pattern with a space sees the return type, or std::* would take whatever returns one.
// Functions that were merged into one answer to the name of each.
static bool matches_whole(const char *pattern, const struct names *names) {
    for (; names; names = names->next_merged)
        if (pattern_matches_text(pattern, names->brief) ||
            pattern_matches_text(pattern, names->signature) || strcmp(pattern, names->raw) == 0 ||
            (strchr(pattern, ' ') && pattern_matches_text(pattern, names->full)))
            return true;
    return false;
}

enum pattern_match pattern_match_names(const char *pattern, const struct names *names) {
    if (matches_whole(pattern, names))
        return MATCH_WHOLE;
    for (; names; names = names->next_merged)
        if (matches_at_scope(pattern, names->brief) || matches_at_scope(pattern, names->signature))
            return MATCH_AT_SCOPE;
    return MATCH_NONE;
}

// The pattern may match the whole path, any tail of it, or a folder that it lies in.
static bool matches_path(const char *pattern, const char *path) {
    AUTO_FREE char *inside =
        format_text("%s%s*", pattern, *pattern && pattern[strlen(pattern) - 1] == '/' ? "" : "/");
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (pattern_matches_text(pattern, tail) ||
            (strchr(pattern, '/') && pattern_matches_text(inside, tail)))
            return true;
    return false;
}

static const char *path_of(const struct trace *trace, enum pattern_subject subject,
                           uint32_t function) {
    return subject == PATTERN_OF_FILES ? symbols_place(trace->symbols, function).file
                                       : symbols_module(trace->symbols, function);
}

static bool is_shown_as(const char *title, const char *pattern) {
    if (!strstr(pattern, "…") && !strchr(pattern, ':'))
        return strcmp(pattern, title) == 0;
    AUTO_FREE char *fitted = name_fit(title, text_width(pattern));
    return strcmp(pattern, fitted) == 0;
}

// People paste what a table shows, such as "helper (a.c)", "sort ×3" or "…vector::begin:878".
static void find_labels(const struct trace *trace, const char *pattern, index_array *found) {
    const struct rows *rows = trace_rows(trace, ROWS_OF_FUNCTIONS, NAMES_SHORT);
    for (uint32_t i = FUNCTION_ROOT + 1; i < trace->dump.functions.count; i++) {
        const struct row *row = &rows->list.items[rows->row_of[i]];
        AUTO_FREE char *title = row_title(row);
        if (is_shown_as(row->label, pattern) || is_shown_as(title, pattern))
            ARRAY_PUSH(*found, i);
    }
}

index_array pattern_find(const struct trace *trace, enum pattern_subject subject,
                         const char *pattern) {
    size_t count = trace->dump.functions.count;
    index_array found = {0};
    // As a glob, [blocked] would also match functions called b or k.
    for (uint32_t i = FUNCTION_ROOT + 1;
         subject == PATTERN_OF_NAMES && *pattern == '[' && i < count; i++)
        if (strcmp(pattern, symbols_names(trace->symbols, i)->raw) == 0)
            ARRAY_PUSH(found, i);
    if (found.count)
        return found;
    for (uint32_t i = FUNCTION_ROOT + 1; i < count; i++)
        if (subject == PATTERN_OF_NAMES ? matches_whole(pattern, symbols_names(trace->symbols, i))
                                        : matches_path(pattern, path_of(trace, subject, i)))
            ARRAY_PUSH(found, i);
    if (subject == PATTERN_OF_NAMES && !found.count)
        find_labels(trace, pattern, &found);
    if (subject == PATTERN_OF_NAMES && !found.count)
        for (uint32_t i = FUNCTION_ROOT + 1; i < count; i++)
            if (pattern_match_names(pattern, symbols_names(trace->symbols, i)))
                ARRAY_PUSH(found, i);
    return found;
}

char *pattern_hint(const struct trace *trace, enum pattern_subject subject, const char *pattern) {
    struct suggestions near = {.wanted = pattern};
    for (uint32_t i = PSEUDO_FUNCTIONS; i < trace->dump.functions.count; i++) {
        if (subject == PATTERN_OF_NAMES)
            suggestions_consider(&near, symbols_names(trace->symbols, i)->brief);
        else if (path_of(trace, subject, i))
            suggestions_consider(&near, path_name(path_of(trace, subject, i)));
    }
    return suggestions_text(&near);
}
