// Aligned columns for a terminal. The last column is a name, which is shortened to fit.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "libraw/base/memory.h"

#define UNLIMITED_WIDTH ((size_t)1 << 30)

struct screen {
    FILE *out;
    size_t width; // or UNLIMITED_WIDTH
    bool has_color;
};

struct table_line {
    size_t depth;
    char *name;
    char *note; // follows the name, and is never cut
};

// Starts zeroed but for `figure_count`. The first line is the heading.
struct table {
    size_t figure_count;    // columns before the name
    index_array expendable; // columns that a narrow screen may lose, in that order
    ARRAY(char *) figures;
    ARRAY(struct table_line) lines;
};

// Both copy clean text. A name ends its line.
void table_add_figure(struct table *table, const char *text);
void table_add_name(struct table *table, size_t depth, const char *name, const char *note);

// Prints the table and frees it.
void table_print(struct table *table, const struct screen *screen);

// Indents by `step` for each level. Past `limit` columns, the depth is written as a number instead.
// Returns the columns used.
size_t put_indent(FILE *out, size_t depth, size_t step, size_t limit);
