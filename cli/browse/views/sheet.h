// A flat table of numbered items that can be sorted, scrolled and searched.
#pragma once

#include "cli/browse/views/cursor.h"
#include "cli/browse/views/grid.h"

struct sheet_items {
    // Fills in the figures and the name.
    void (*describe)(const void *context, uint32_t item, struct grid_line *line);
    // Negative if `a` comes first, when the order is not reversed.
    int (*compare)(const void *context, size_t column, uint32_t a, uint32_t b);
    bool (*matches)(const void *context, uint32_t item, const struct search *search);
};

struct sheet {
    const struct sheet_items *items;
    const void *context;
    struct grid grid;
    struct line_cursor cursor;
    uint32_t *order; // the item on each line
};

void sheet_init(struct sheet *sheet, const struct sheet_items *items, const void *context,
                size_t count, struct grid grid);
void sheet_free(struct sheet *sheet);

// Returns whether a figure has a ~.
bool sheet_draw(struct sheet *sheet, struct canvas *canvas, struct area area,
                const struct search *search, bool shows_cursor);

// Moves and sorts. A new order starts at its first line.
void sheet_act(struct sheet *sheet, enum action action);

bool sheet_find(struct sheet *sheet, const struct search *search, bool goes_back);

// The item under the cursor, or NO_INDEX if there are none.
uint32_t sheet_selected(const struct sheet *sheet);
void sheet_select(struct sheet *sheet, uint32_t item);
