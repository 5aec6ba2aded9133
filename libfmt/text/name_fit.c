#include "libfmt/text/name_fit.h"

#include <stdbool.h>

#include "libfmt/text/text.h"

enum { KEPT_SCOPES = 2, LEAST_PARAMETERS = 3 };

typedef ARRAY(size_t) offset_array;

// The brackets in an operator's name are no brackets. Returns 1 for any other byte.
static size_t token_length(const char *text) {
    if (starts_with(text, "operator()"))
        return strlen("operator()");
    if (starts_with(text, "operator"))
        return strlen("operator") + strspn(text + strlen("operator"), "<=>-");
    return 1;
}

// "vector<int>::at" becomes "vector<…>::at".
static char *without_arguments(const char *title) {
    char *copy = allocate_zeroed(strlen(title) + 1, sizeof "…"), *to = copy;
    size_t nesting = 0;
    for (const char *at = title; *at; at += token_length(at)) {
        nesting -= nesting && *at == '>';
        if (!nesting)
            to = mempcpy(to, at, token_length(at));
        if (*at == '<' && !nesting++)
            to = stpcpy(to, "…");
    }
    return copy;
}

static bool ends_name(const char *title, const char *at) {
    return starts_with(at, " (") || starts_with(at, " ×") || starts_with(at, " [") ||
           (*at == '(' && at > title && !starts_with(at, "(anonymous"));
}

// Returns the length of the name itself, and finds where each of its scopes starts.
static size_t find_scopes(const char *title, offset_array *scopes) {
    ARRAY_PUSH(*scopes, 0);
    const char *at = title;
    for (size_t braces = 0; *at && (braces || !ends_name(title, at)); at += token_length(at)) {
        braces += *at == '{';
        braces -= braces && *at == '}';
        if (!braces && starts_with(at, "::"))
            ARRAY_PUSH(*scopes, (size_t)(at - title) + strlen("::"));
    }
    return (size_t)(at - title);
}

// " (file.h:12) ×3" becomes ":12 ×3".
static char *without_file(const char *tail) {
    const char *close = starts_with(tail, " (") ? strchr(tail, ')') : NULL;
    if (!close)
        return copy_text(tail);
    const char *line = memrchr(tail, ':', (size_t)(close - tail)) ?: close;
    return format_text("%.*s%s", (int)(close - line), line, close + 1);
}

static size_t width_from(const char *name, size_t scope) {
    return text_width(name + scope) + (scope > 0);
}

// Leaves out whole scopes if that is enough. Returns the columns used.
static size_t put_name(FILE *out, const char *name, const offset_array *scopes, size_t width) {
    ARRAY_EACH(scope, *scopes) {
        bool is_bare = *scope && *scope == ARRAY_LAST(*scopes);
        if (!is_bare && width_from(name, *scope) <= width) {
            fprintf(out, "%s%s", *scope ? "…" : "", name + *scope);
            return width_from(name, *scope);
        }
    }
    return text_put_end(out, name, width);
}

char *name_fit(const char *clean_title, size_t width) {
    if (text_width(clean_title) <= width)
        return copy_text(clean_title);
    AUTO_FREE char *title = without_arguments(clean_title);
    offset_array scopes = {0};
    size_t length = find_scopes(title, &scopes);
    AUTO_FREE char *name = checked(strndup(title, length));
    AUTO_FREE char *brief_tail = without_file(title + length);

    size_t first_kept = scopes.items[scopes.count - MINIMUM(scopes.count, KEPT_SCOPES)];
    size_t spare = width - MINIMUM(width, width_from(name, first_kept));
    const char *tail = title + length;
    if (text_width(tail) > spare)
        tail = brief_tail;
    if (text_width(tail) > spare && (*tail != '(' || spare < LEAST_PARAMETERS))
        tail = "";

    char *fitted = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&fitted, &size));
    size_t used = put_name(out, name, &scopes, width - MINIMUM(spare, text_width(tail)));
    text_put_start(out, tail, width - MINIMUM(width, used));
    fclose(out);
    free(scopes.items);
    return fitted;
}
