// Draws the visible lines of a table: figures, then a name. It also knows which column sorts it.
#pragma once

#include "cli/browse/views/view.h"
#include "libfmt/text/units.h"

enum { MAX_FIGURES = 12 };

struct grid_column {
    const char *heading;
    unsigned expendable; // a narrow screen loses the highest first; never one with 0
    bool ascends;        // rather than the greatest coming first
};

struct grid_line {
    struct short_text figures[MAX_FIGURES];
    char *name;             // clean text, which the grid frees
    const char *bullet;     // before the name, or NULL
    struct short_text note; // after the name, and not cut
    size_t depth;
    bool is_cursor, is_match, is_heavy;
};

// Starts zeroed but for the first three.
struct grid {
    const struct grid_column *columns; // the figures, then the name
    size_t figure_count;
    size_t sort; // a column
    bool is_reversed;
    size_t widths[MAX_FIGURES]; // they only grow, so that columns stay put while scrolling
    ARRAY(struct grid_line) lines;
};

// Draws the heading and the lines that were added, and lets them go. Returns whether a figure that
// it drew has a ~.
bool grid_draw(struct grid *grid, struct canvas *canvas, struct area area);

// Returns whether the action was one that changes the order.
bool grid_change_order(struct grid *grid, enum action action);

static inline bool is_heavy_share(uint64_t part_ns, uint64_t whole_ns) {
    return part_ns && part_ns >= whole_ns / 10;
}
