#include "cli/browse/views/neighbor_view.h"

#include <inttypes.h>

#include "cli/browse/model/neighbors.h"
#include "cli/browse/views/sheet.h"
#include "libfmt/writers/terminal/top.h"

enum { FIGURE_TOTAL, FIGURE_PERCENT, FIGURE_CALLS, FIGURES };
enum { CALLERS, CALLEES, PANES };

struct pane {
    const struct neighbor_view *owner;
    neighbor_array neighbors;
    struct sheet sheet;
};

struct neighbor_view {
    struct view view;
    const struct ranked_line *line; // the function's own; NULL if it did not run in the focus
    struct pane panes[PANES];
    size_t active;
};

static void describe(const void *context, uint32_t item, struct grid_line *line) {
    const struct pane *pane = context;
    const struct neighbor *neighbor = &pane->neighbors.items[item];
    uint64_t whole_ns = pane->owner->line->values[COLUMN_TOTAL];
    for (size_t i = 0; i < FIGURES; i++)
        line->figures[i] = format_short("-");
    if (neighbor->has_time) {
        line->figures[FIGURE_TOTAL] =
            format_estimate(neighbor->total_ns, neighbor->estimates & ESTIMATED_TOTAL);
        line->figures[FIGURE_PERCENT] = format_percent(neighbor->total_ns, whole_ns);
    }
    if (has_count(neighbor->calls, neighbor->estimates))
        line->figures[FIGURE_CALLS] = format_short("%" PRIu64, neighbor->calls);
    line->name = view_row_title(&pane->owner->view, neighbor->row);
    line->is_heavy = is_heavy_share(neighbor->total_ns, whole_ns);
}

static int compare(const void *context, size_t column, uint32_t first, uint32_t second) {
    const struct pane *pane = context;
    const struct neighbor *a = &pane->neighbors.items[first], *b = &pane->neighbors.items[second];
    const struct row *rows = pane->owner->view.focus->scope->profile.rows->list.items;
    if (column == FIGURES)
        return strcmp(rows[a->row].label, rows[b->row].label);
    return column == FIGURE_CALLS ? COMPARE(b->calls, a->calls) : COMPARE(b->total_ns, a->total_ns);
}

static bool matches(const void *context, uint32_t item, const struct search *search) {
    return search_matches_row(search, ((const struct pane *)context)->neighbors.items[item].row);
}

struct view *neighbor_view_open(const struct focus *focus, uint32_t row, const struct view *model) {
    static const struct sheet_items items = {describe, compare, matches};
    static const struct grid_column columns[PANES][FIGURES + 1] = {
        {{"total"}, {"%", 1}, {"calls"}, {"caller", .ascends = true}},
        {{"total"}, {"%", 1}, {"calls"}, {"callee", .ascends = true}},
    };
    struct neighbor_view *self = allocate_zeroed(1, sizeof *self);
    self->view = (struct view){&neighbor_view_kind, focus, row};
    ARRAY_EACH(line, focus->lines)
        if (line->row == row)
            self->line = &line->line;
    neighbors_find(focus, row, &self->panes[CALLERS].neighbors, &self->panes[CALLEES].neighbors);
    for (size_t i = 0; i < PANES; i++) {
        struct pane *pane = &self->panes[i];
        pane->owner = self;
        sheet_init(&pane->sheet, &items, pane, pane->neighbors.count,
                   (struct grid){columns[i], FIGURES, FIGURE_TOTAL});
    }
    self->active = model ? ((const struct neighbor_view *)model)->active : CALLERS;
    if (!self->panes[self->active].neighbors.count)
        self->active = !self->active;
    return &self->view;
}

// Returns whether a figure has a ~.
static bool put_own_figures(const struct neighbor_view *self, struct canvas *canvas,
                            struct area area) {
    const struct ranking *totals = &self->view.focus->totals;
    if (!self->line) {
        canvas_put(canvas, area, 0, 0, STYLE_PLAIN, "It did not run here.");
        return false;
    }
    AUTO_FREE char *text =
        format_text("total %s (%s), self %s (%s), calls %s",
                    top_number_text(totals, self->line, COLUMN_TOTAL).text,
                    top_number_text(totals, self->line, COLUMN_TOTAL_PERCENT).text,
                    top_number_text(totals, self->line, COLUMN_SELF).text,
                    top_number_text(totals, self->line, COLUMN_SELF_PERCENT).text,
                    top_number_text(totals, self->line, COLUMN_CALLS).text);
    canvas_put(canvas, area, 0, 0, STYLE_PLAIN, text);
    return strchr(text, '~');
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct neighbor_view *self = (struct neighbor_view *)view;
    bool has_marks = put_own_figures(self, canvas, area);
    area = area_below(area, 1);
    size_t middle = area.width / 2;
    struct area halves[PANES] = {
        {area.x, area.y, middle, area.height},
        {area.x + middle + 1, area.y, area.width - middle - 1, area.height},
    };
    for (size_t i = 0; i < PANES; i++)
        has_marks |=
            sheet_draw(&self->panes[i].sheet, canvas, halves[i], search, i == self->active);
    for (size_t y = 0; y < area.height; y++)
        canvas_put(canvas, area, middle, y, STYLE_PLAIN, "│");
    const struct pane *pane = &self->panes[self->active];
    if (pane->neighbors.count && !pane->neighbors.items[sheet_selected(&pane->sheet)].has_time)
        return "These calls are recursive: their time is part of the outer calls'.";
    return has_marks ? mark_legend(view) : NULL;
}

static void act(struct view *view, enum action action) {
    struct neighbor_view *self = (struct neighbor_view *)view;
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        self->active = action == ACTION_LEFT ? CALLERS : CALLEES;
    else
        sheet_act(&self->panes[self->active].sheet, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    struct neighbor_view *self = (struct neighbor_view *)view;
    for (size_t i = 0; i < PANES; i++, self->active = !self->active)
        if (sheet_find(&self->panes[self->active].sheet, search, goes_back))
            return true;
    return false;
}

static uint32_t selected_row(const struct view *view) {
    const struct neighbor_view *self = (const struct neighbor_view *)view;
    const struct pane *pane = &self->panes[self->active];
    uint32_t item = sheet_selected(&pane->sheet);
    return item == NO_INDEX ? view->subject : pane->neighbors.items[item].row;
}

static void free_view(struct view *view) {
    struct neighbor_view *self = (struct neighbor_view *)view;
    for (size_t i = 0; i < PANES; i++) {
        sheet_free(&self->panes[i].sheet);
        free(self->panes[i].neighbors.items);
    }
    free(self);
}

const struct view_kind neighbor_view_kind = {
    .title = "Callers and callees of ",
    .hints = "←→ side  Enter go there  Esc back  f focus  s slowest  v source",
    .shows_focus = true,
    .draw = draw,
    .act = act,
    .find = find,
    .selected_row = selected_row,
    .free = free_view,
};
