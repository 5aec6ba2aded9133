#include "cli/browse/views/function_list.h"

#include "cli/browse/views/sheet.h"
#include "libfmt/writers/terminal/top.h"

struct function_list {
    struct view view;
    struct sheet sheet;
    struct grid_column columns[MAX_FIGURES + 1];
};

// The figures are the ranking's first columns, in its order.
static enum column column_at(const struct function_list *list, size_t index) {
    return index < list->sheet.grid.figure_count ? (enum column)index : COLUMN_NAME;
}

static void describe(const void *context, uint32_t item, struct grid_line *line) {
    const struct function_list *list = context;
    const struct focus *focus = list->view.focus;
    const struct focused_line *own = &focus->lines.items[item];
    for (enum column column = 0; column < list->sheet.grid.figure_count; column++)
        line->figures[column] = focused_line_knows(own, column)
                                    ? top_number_text(&focus->totals, &own->line, column)
                                    : format_short("-");
    line->name = copy_text(own->line.texts[COLUMN_NAME]);
    line->is_heavy = is_heavy_share(own->line.values[COLUMN_SELF], focus->totals.total_ns);
}

static int compare(const void *context, size_t column, uint32_t a, uint32_t b) {
    const struct function_list *list = context;
    const struct focused_line *lines = list->view.focus->lines.items;
    return ranking_compare(column_at(list, column), &lines[a].line, &lines[b].line);
}

static bool matches(const void *context, uint32_t item, const struct search *search) {
    const struct view *view = context;
    return search_matches_row(search, view->focus->lines.items[item].row);
}

struct view *function_list_open(const struct focus *focus, const struct view *model) {
    static const struct sheet_items items = {describe, compare, matches};
    static const unsigned expendable[MAX_FIGURES] = {
        [COLUMN_MIN] = 9, [COLUMN_TOTAL_PERCENT] = 8, [COLUMN_AVG] = 7,
        [COLUMN_P90] = 5, [COLUMN_SELF_PERCENT] = 6,  [COLUMN_P50] = 4,
        [COLUMN_MAX] = 3, [COLUMN_P99] = 2,           [COLUMN_TOTAL] = 1,
    };
    struct function_list *list = allocate_zeroed(1, sizeof *list);
    list->view = (struct view){&function_list_kind, focus, FUNCTION_ROOT};
    size_t count = (focus->scope->choice.is_detailed ? COLUMN_P99 : COLUMN_MAX) + 1;
    for (size_t i = 0; i < count; i++)
        list->columns[i] = (struct grid_column){column_specs[i].name, expendable[i], false};
    list->columns[count] = (struct grid_column){"name", 0, true};
    struct grid grid = {list->columns, count, COLUMN_SELF};
    if (model) {
        const struct function_list *earlier = (const struct function_list *)model;
        enum column sort = column_at(earlier, earlier->sheet.grid.sort);
        grid.sort = sort == COLUMN_NAME ? count : MINIMUM((size_t)sort, count - 1);
        grid.is_reversed = earlier->sheet.grid.is_reversed;
    }
    sheet_init(&list->sheet, &items, list, focus->lines.count, grid);
    return &list->view;
}

void function_list_select(struct view *view, uint32_t row) {
    for (uint32_t i = 0; i < view->focus->lines.count; i++)
        if (view->focus->lines.items[i].row == row)
            sheet_select(&((struct function_list *)view)->sheet, i);
}

bool function_list_is_at_top(const struct view *view) {
    return ((const struct function_list *)view)->sheet.cursor.line == 0;
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct sheet *sheet = &((struct function_list *)view)->sheet;
    bool has_marks = sheet_draw(sheet, canvas, area, search, true);
    uint32_t item = sheet_selected(sheet);
    if (item != NO_INDEX && !view->focus->lines.items[item].knows_lengths)
        return "It also runs outside the focus, so its single calls' lengths are left out.";
    return has_marks ? mark_legend(view) : NULL;
}

static void act(struct view *view, enum action action) {
    sheet_act(&((struct function_list *)view)->sheet, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    return sheet_find(&((struct function_list *)view)->sheet, search, goes_back);
}

static uint32_t selected_row(const struct view *view) {
    uint32_t item = sheet_selected(&((const struct function_list *)view)->sheet);
    return item == NO_INDEX ? FUNCTION_ROOT : view->focus->lines.items[item].row;
}

static void free_list(struct view *view) {
    sheet_free(&((struct function_list *)view)->sheet);
    free(view);
}

const struct view_kind function_list_kind = {
    .title = "Functions",
    .hints = "Tab tree  Enter callers  f focus  s slowest  / search  <> sort",
    .shows_focus = true,
    .draw = draw,
    .act = act,
    .find = find,
    .selected_row = selected_row,
    .free = free_list,
};
