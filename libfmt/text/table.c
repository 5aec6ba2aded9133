#include "libfmt/text/table.h"

#include "libfmt/text/text.h"

enum { ROOMY_NAME = 36, LEAST_NAME = 12, MAX_INDENT = 80 };

void table_add_figure(struct table *table, const char *text) {
    ARRAY_PUSH(table->figures, copy_text(text));
}

void table_add_name(struct table *table, size_t depth, const char *name) {
    ARRAY_PUSH(table->lines, (struct table_line){depth, copy_text(name)});
}

size_t put_indent(FILE *out, size_t depth, size_t step, size_t limit) {
    if (depth * step <= limit)
        return (size_t)fprintf(out, "%*s", (int)(depth * step), "");
    return (size_t)fprintf(out, "%*zu> ", (int)limit, depth);
}

static size_t room_for_name(const size_t *widths, size_t count, size_t gap, size_t screen_width) {
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        used += widths[i] + gap;
    return screen_width > used ? screen_width - used : 0;
}

void table_print(struct table *table, const struct screen *screen) {
    size_t count = table->figure_count, depth = 0;
    AUTO_FREE size_t *widths = allocate_zeroed(count, sizeof *widths);
    for (size_t i = 0; count && i < table->figures.count; i++)
        widths[i % count] = MAXIMUM(widths[i % count], text_width(table->figures.items[i]));
    ARRAY_EACH(line, table->lines)
        depth = MAXIMUM(depth, line->depth);

    // A narrow terminal loses the wide gaps first, and then the last figures.
    size_t gap = room_for_name(widths, count, 2, screen->width) >= ROOMY_NAME + depth ? 2 : 1;
    size_t shown = count;
    while (shown > 1 && room_for_name(widths, shown, gap, screen->width) < LEAST_NAME)
        shown--;
    size_t room = room_for_name(widths, shown, gap, screen->width);
    size_t indent_limit =
        MINIMUM(MAX_INDENT, room - MINIMUM(room, MAXIMUM(room / 2, 2 * LEAST_NAME)));
    size_t step = 2 * depth <= indent_limit ? 2 : 1;

    for (size_t row = 0; row < table->lines.count; row++) {
        bool is_bold = screen->has_color && row == 0;
        fputs(is_bold ? "\033[1m" : "", screen->out);
        for (size_t i = 0; i < shown; i++) {
            const char *figure = table->figures.items[row * count + i];
            fprintf(screen->out, "%*s%s%*s", (int)(widths[i] - text_width(figure)), "", figure,
                    (int)gap, "");
        }
        const struct table_line *line = &table->lines.items[row];
        size_t indent = put_indent(screen->out, line->depth, step, indent_limit);
        text_put_end(screen->out, line->name, room - MINIMUM(room, indent));
        fputs(is_bold ? "\033[0m\n" : "\n", screen->out);
        free(line->name);
    }
    ARRAY_EACH(figure, table->figures)
        free(*figure);
    free(table->figures.items);
    free(table->lines.items);
}
