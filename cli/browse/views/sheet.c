#include "cli/browse/views/sheet.h"

static int in_order(const void *first, const void *second, void *context) {
    const struct sheet *sheet = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = sheet->items->compare(sheet->context, sheet->grid.sort, a, b) ?: COMPARE(a, b);
    return sheet->grid.is_reversed ? -order : order;
}

static void sort(struct sheet *sheet) {
    qsort_r(sheet->order, sheet->cursor.count, sizeof *sheet->order, in_order, sheet);
    sheet->cursor.line = 0;
}

void sheet_init(struct sheet *sheet, const struct sheet_items *items, const void *context,
                size_t count, struct grid grid) {
    *sheet = (struct sheet){
        items, context, grid, {.count = count}, allocate_zeroed(count, sizeof *sheet->order)};
    for (uint32_t i = 0; i < count; i++)
        sheet->order[i] = i;
    sort(sheet);
}

void sheet_free(struct sheet *sheet) {
    free(sheet->order);
}

static bool line_matches(const void *context, size_t line, const struct search *search) {
    const struct sheet *sheet = context;
    return sheet->items->matches(sheet->context, sheet->order[line], search);
}

bool sheet_draw(struct sheet *sheet, struct canvas *canvas, struct area area,
                const struct search *search, bool shows_cursor) {
    size_t end = line_cursor_show(&sheet->cursor, area_below(area, 1).height);
    for (size_t i = sheet->cursor.top; i < end; i++) {
        struct grid_line line = {.is_cursor = shows_cursor && i == sheet->cursor.line,
                                 .is_match = line_matches(sheet, i, search)};
        sheet->items->describe(sheet->context, sheet->order[i], &line);
        ARRAY_PUSH(sheet->grid.lines, line);
    }
    if (!sheet->cursor.count)
        canvas_put(canvas, area, 1, 1, shows_cursor ? STYLE_CURSOR : STYLE_PLAIN, "(none)");
    return grid_draw(&sheet->grid, canvas, area);
}

void sheet_act(struct sheet *sheet, enum action action) {
    if (grid_change_order(&sheet->grid, action))
        sort(sheet);
    else
        line_cursor_move(&sheet->cursor, action);
}

bool sheet_find(struct sheet *sheet, const struct search *search, bool goes_back) {
    return line_cursor_find(&sheet->cursor, goes_back, line_matches, sheet, search);
}

uint32_t sheet_selected(const struct sheet *sheet) {
    return sheet->cursor.count ? sheet->order[sheet->cursor.line] : NO_INDEX;
}

void sheet_select(struct sheet *sheet, uint32_t item) {
    for (size_t line = 0; line < sheet->cursor.count; line++)
        if (sheet->order[line] == item)
            sheet->cursor.line = line;
}
