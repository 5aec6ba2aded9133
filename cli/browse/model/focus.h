// A focus: the part of a scope's call tree that lies in the calls of one function, as with --focus.
//
// It takes a few passes over the nodes, and reads no events. A focus may lie within another.
#pragma once

#include "cli/browse/model/scope.h"

struct focused_line {
    struct ranked_line line; // borrows its texts from the scope
    uint32_t row;
    // The tree holds no single calls. Their lengths are known only if none lies outside the focus.
    bool knows_lengths, knows_average;
};

struct focus {
    const struct scope *scope;
    index_array path;  // the rows that were focused on, in turn; empty for the whole scope
    bool *is_inside;   // for each node
    index_array roots; // the nodes inside whose parents are not
    ARRAY(struct focused_line) lines;
    struct ranking totals; // the scope's ranking with the calls and time inside; it has no lines
};

// Copies the path. The scope must outlive the focus.
struct focus *focus_new(const struct scope *scope, const uint32_t *path, size_t length);
void focus_free(struct focus *focus);

// Whether no ancestor inside the focus has the node's row.
static inline bool focus_is_outermost(const struct focus *focus, uint32_t node) {
    return !focus->is_inside[focus->scope->recursed_from[node]];
}

// The node inside with the greatest total of those with this row, or 0.
uint32_t focus_heaviest_node(const struct focus *focus, uint32_t row);

bool focused_line_knows(const struct focused_line *line, enum column column);
