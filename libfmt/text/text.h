// Users' text on its way out: names, paths and command lines may hold any bytes.
//
// Output is UTF-8, so the program must have set LC_CTYPE to a UTF-8 locale.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "libraw/base/memory.h"

// A copy in which control characters and bytes that are not UTF-8 are written as \xNN.
char *text_clean(const char *text);

// Columns on a terminal, for clean text.
size_t text_width(const char *text);

// Write clean text in at most `width` columns, with an ellipsis for what is cut.
// They return the columns used.
size_t text_put_end(FILE *out, const char *text, size_t width);
size_t text_put_start(FILE *out, const char *text, size_t width);

// Writes clean text as a paragraph, breaking it at spaces to fit `width`.
void text_put_wrapped(FILE *out, const char *text, size_t width, size_t indent);

// A copy in which bytes that are not UTF-8 are U+FFFD.
char *text_valid(const char *text);

// A JSON string, with its quotes, or null.
char *text_json(const char *text);
void text_put_json(FILE *out, const char *text);

void text_put_xml(FILE *out, const char *clean_text);

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Whether the first `length` bytes of the text do.
static inline bool ends_with(const char *text, size_t length, const char *end) {
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

const char *path_name(const char *path);
