#include "libfmt/text/table.h"

#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"

enum { LEAST_NAME = 20, INDENTED_NAME = 30, MAX_INDENT = 80 };

struct layout {
    size_t *widths; // of the figures; 0 for one that is left out
    size_t gap, name_room;
    size_t indent_step, indent_limit;
};

void table_add_figure(struct table *table, const char *text) {
    ARRAY_PUSH(table->figures, copy_text(text));
}

void table_add_name(struct table *table, size_t depth, const char *name, const char *note) {
    ARRAY_PUSH(table->lines, (struct table_line){depth, copy_text(name), copy_text(note)});
}

size_t put_indent(FILE *out, size_t depth, size_t step, size_t limit) {
    if (depth * step <= limit)
        return (size_t)fprintf(out, "%*s", (int)(depth * step), "");
    return (size_t)fprintf(out, "%*zu> ", (int)limit, depth);
}

static size_t room_after_figures(const struct table *table, const size_t *widths, size_t gap,
                                 size_t screen_width) {
    size_t used = 0;
    for (size_t i = 0; i < table->figure_count; i++)
        used += widths[i] ? widths[i] + gap : 0;
    return screen_width - MINIMUM(screen_width, used);
}

// A narrow screen loses the wide gaps first, and then the expendable figures. If that is not
// enough, the lines are too long for it.
static struct layout lay_out(const struct table *table, size_t screen_width) {
    size_t count = table->figure_count, *widths = allocate_zeroed(count, sizeof *widths);
    for (size_t i = 0; count && i < table->figures.count; i++)
        widths[i % count] = MAXIMUM(widths[i % count], text_width(table->figures.items[i]));
    size_t depth = 0, longest = 0;
    ARRAY_EACH(line, table->lines) {
        depth = MAXIMUM(depth, line->depth);
        longest = MAXIMUM(longest, 2 * line->depth + text_width(line->name) + strlen(line->note));
    }
    size_t gap = room_after_figures(table, widths, 2, screen_width) >= longest ? 2 : 1;
    size_t least = MINIMUM(longest, LEAST_NAME);
    ARRAY_EACH(column, table->expendable)
        if (room_after_figures(table, widths, gap, screen_width) < least)
            widths[*column] = 0;

    size_t room = room_after_figures(table, widths, gap, screen_width);
    room = room >= least / 2 ? room : least;
    size_t limit = MINIMUM(MAX_INDENT, room - MINIMUM(room, INDENTED_NAME));
    if (longest <= room)
        limit = MINIMUM(MAX_INDENT, room);
    return (struct layout){widths, gap, room, 2 * depth <= limit ? 2 : 1, limit};
}

static void put_line(FILE *out, const struct table *table, const struct layout *layout,
                     size_t row) {
    for (size_t i = 0; i < table->figure_count; i++) {
        const char *figure = table->figures.items[row * table->figure_count + i];
        if (layout->widths[i])
            fprintf(out, "%*s%s%*s", (int)(layout->widths[i] - text_width(figure)), "", figure,
                    (int)layout->gap, "");
    }
    const struct table_line *line = &table->lines.items[row];
    size_t taken = put_indent(out, line->depth, layout->indent_step, layout->indent_limit) +
                   text_width(line->note);
    AUTO_FREE char *name =
        name_fit(line->name, layout->name_room - MINIMUM(layout->name_room, taken));
    fprintf(out, "%s%s", name, line->note);
}

static void table_free(struct table *table) {
    ARRAY_EACH(line, table->lines) {
        free(line->name);
        free(line->note);
    }
    ARRAY_EACH(figure, table->figures)
        free(*figure);
    free(table->expendable.items);
    free(table->figures.items);
    free(table->lines.items);
}

void table_print(struct table *table, const struct screen *screen) {
    struct layout layout = lay_out(table, screen->width);
    for (size_t row = 0; row < table->lines.count && !ferror(screen->out); row++) {
        bool is_bold = screen->has_color && row == 0;
        fputs(is_bold ? "\033[1m" : "", screen->out);
        put_line(screen->out, table, &layout, row);
        fputs(is_bold ? "\033[0m\n" : "\n", screen->out);
    }
    free(layout.widths);
    table_free(table);
}
