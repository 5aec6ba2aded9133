#include "cli/browse/views/grid.h"

#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"

// Names get this much before figures do, or half of a narrow area.
enum { WANTED_NAME = 30, INDENTED_NAME = 24 };

struct layout {
    size_t widths[MAX_FIGURES]; // 0 for a column that is left out
    size_t name_x;
    size_t first_depth, indent_step, most_indent;
};

static void widen_columns(struct grid *grid) {
    for (size_t i = 0; i < grid->figure_count; i++) {
        size_t with_arrow = text_width(grid->columns[i].heading) + 1;
        grid->widths[i] = MAXIMUM(grid->widths[i], with_arrow);
        ARRAY_EACH(line, grid->lines)
            grid->widths[i] = MAXIMUM(grid->widths[i], text_width(line->figures[i].text));
    }
}

static void choose_columns(const struct grid *grid, size_t width, struct layout *layout) {
    layout->name_x = 1;
    for (size_t i = 0; i < grid->figure_count; i++) {
        layout->widths[i] = grid->widths[i];
        layout->name_x += grid->widths[i] + 1;
    }
    for (unsigned rank = MAX_FIGURES; rank; rank--) {
        for (size_t i = 0; i < grid->figure_count; i++) {
            if (grid->columns[i].expendable == rank && i != grid->sort &&
                layout->name_x + MINIMUM(WANTED_NAME, width / 2) > width) {
                layout->name_x -= layout->widths[i] + 1;
                layout->widths[i] = 0;
            }
        }
    }
}

// Deep in a tree, the levels that all lines share are not indented.
static void choose_indent(const struct grid *grid, size_t width, struct layout *layout) {
    size_t least = SIZE_MAX, most = 0;
    ARRAY_EACH(line, grid->lines) {
        least = MINIMUM(least, line->depth);
        most = MAXIMUM(most, line->depth);
    }
    layout->most_indent = width - MINIMUM(width, layout->name_x + INDENTED_NAME);
    layout->first_depth = 2 * most > layout->most_indent ? least : 0;
    layout->indent_step = 2 * (most - layout->first_depth) > layout->most_indent ? 1 : 2;
}

static void put_figure(struct canvas *canvas, struct area area, size_t *x, size_t y, size_t width,
                       enum style style, const char *text) {
    // A figure that is cut would be a wrong one.
    if (width && *x + width <= area.width)
        canvas_put(canvas, area, *x + width - text_width(text), y, style, text);
    *x += width ? width + 1 : 0;
}

static const char *arrow(const struct grid *grid, size_t column) {
    if (column != grid->sort)
        return "";
    return grid->columns[column].ascends != grid->is_reversed ? "↑" : "↓";
}

static void put_heading(const struct grid *grid, const struct layout *layout, struct canvas *canvas,
                        struct area area) {
    canvas_fill(canvas, area, 0, STYLE_HEADING);
    for (size_t i = 0, x = 0; i < grid->figure_count; i++)
        put_figure(canvas, area, &x, 0, layout->widths[i], STYLE_HEADING,
                   format_short("%s%s", arrow(grid, i), grid->columns[i].heading).text);
    struct short_text depth = format_short(", from depth %zu", layout->first_depth);
    AUTO_FREE char *name = format_text("%s%s%s", arrow(grid, grid->figure_count),
                                       grid->columns[grid->figure_count].heading,
                                       layout->first_depth ? depth.text : "");
    canvas_put(canvas, area, layout->name_x, 0, STYLE_HEADING, name);
}

static void put_name(const struct grid_line *line, const struct layout *layout,
                     struct canvas *canvas, struct area area, size_t y) {
    size_t indent = (line->depth - layout->first_depth) * layout->indent_step;
    bool is_too_deep = indent > layout->most_indent;
    struct short_text depth = format_short("%zu> ", line->depth);
    AUTO_FREE char *lead =
        format_text("%*s%s", (int)MINIMUM(indent, layout->most_indent + is_too_deep),
                    is_too_deep ? depth.text : "", line->bullet ?: "");
    size_t taken = layout->name_x + text_width(lead) + text_width(line->note.text);
    AUTO_FREE char *name = name_fit(line->name, area.width - MINIMUM(area.width, taken));
    AUTO_FREE char *text = format_text("%s%s%s", lead, name, line->note.text);
    enum style style = line->is_cursor ? STYLE_CURSOR : line->is_match ? STYLE_MATCH : STYLE_PLAIN;
    canvas_put(canvas, area, layout->name_x, y, style, text);
}

bool grid_draw(struct grid *grid, struct canvas *canvas, struct area area) {
    struct layout layout = {0};
    widen_columns(grid);
    choose_columns(grid, area.width, &layout);
    choose_indent(grid, area.width, &layout);
    put_heading(grid, &layout, canvas, area);
    bool has_marks = false;
    size_t y = 1;
    ARRAY_EACH(line, grid->lines) {
        enum style style = line->is_heavy ? STYLE_HEAVY : STYLE_PLAIN;
        if (line->is_cursor)
            canvas_fill(canvas, area, y, style = STYLE_CURSOR);
        for (size_t i = 0, x = 0; i < grid->figure_count; i++) {
            put_figure(canvas, area, &x, y, layout.widths[i], style, line->figures[i].text);
            has_marks |= layout.widths[i] && line->figures[i].text[0] == '~';
        }
        put_name(line, &layout, canvas, area, y++);
        free(line->name);
    }
    free(grid->lines.items);
    memset(&grid->lines, 0, sizeof grid->lines);
    return has_marks;
}

bool grid_change_order(struct grid *grid, enum action action) {
    size_t count = grid->figure_count + 1;
    if (action != ACTION_SORT_LEFT && action != ACTION_SORT_RIGHT && action != ACTION_REVERSE)
        return false;
    grid->is_reversed = action == ACTION_REVERSE && !grid->is_reversed;
    if (action != ACTION_REVERSE)
        grid->sort = (grid->sort + (action == ACTION_SORT_LEFT ? count - 1 : 1)) % count;
    return true;
}
