#include "cli/browse/views/source_view.h"

#include "cli/browse/model/source_file.h"
#include "cli/browse/views/cursor.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { LINES_ABOVE = 3, SHIFT_COLUMNS = 16 };

struct source_view {
    struct view view;
    struct source_file file;
    struct line_cursor cursor;
    size_t shift; // columns that are scrolled out to the left
};

static bool matches(const void *context, size_t line, const struct search *search) {
    return search_matches(search, ((const struct source_view *)context)->file.lines.items[line]);
}

// The caller frees it.
static char *shifted(const char *line, size_t shift) {
    char *rest = NULL;
    size_t size, width = text_width(line);
    FILE *out = checked(open_memstream(&rest, &size));
    if (width > shift)
        text_put_end(out, line, width - shift);
    fclose(out);
    return rest;
}

static void put_path(const struct source_file *file, struct canvas *canvas, struct area area) {
    AUTO_FREE char *place =
        format_text("%s%s", file->path, file->line ? format_short(":%zu", file->line).text : "");
    AUTO_FREE char *end =
        shifted(place, text_width(place) - MINIMUM(text_width(place), area.width));
    canvas_fill(canvas, area, 0, STYLE_HEADING);
    canvas_put(canvas, area, 0, 0, STYLE_HEADING, end);
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct source_view *source = (struct source_view *)view;
    const struct source_file *file = &source->file;
    put_path(file, canvas, area);
    area = area_below(area, 1);
    int digits = (int)strlen(format_short("%zu", file->lines.count).text);
    size_t end = line_cursor_show(&source->cursor, area.height);
    for (size_t i = source->cursor.top, y = 0; i < end; i++, y++) {
        enum style style = matches(source, i, search) ? STYLE_MATCH : STYLE_PLAIN;
        if (i == source->cursor.line)
            canvas_fill(canvas, area, y, style = STYLE_CURSOR);
        AUTO_FREE char *rest = shifted(file->lines.items[i], source->shift);
        AUTO_FREE char *text =
            format_text("%*zu%c %s", digits, i + 1, i + 1 == file->line ? '>' : ' ', rest);
        canvas_put(canvas, area, 0, y, style, text);
    }
    return file->has_changed ? "This file has changed since the recording; lines may have moved."
                             : NULL;
}

static void act(struct view *view, enum action action) {
    struct source_view *source = (struct source_view *)view;
    if (action == ACTION_LEFT && source->shift)
        source->shift -= SHIFT_COLUMNS;
    else if (action == ACTION_RIGHT)
        source->shift += SHIFT_COLUMNS;
    line_cursor_move(&source->cursor, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    return line_cursor_find(&((struct source_view *)view)->cursor, goes_back, matches, view,
                            search);
}

static void free_source(struct view *view) {
    source_file_free(&((struct source_view *)view)->file);
    free(view);
}

static const struct view_kind source_view_kind = {
    .title = "Source of ",
    .hints = "Esc back  ←→ scroll  / search  c callers  s slowest",
    .draw = draw,
    .act = act,
    .find = find,
    .free = free_source,
};

struct view *source_view_open(const struct focus *focus, uint32_t row, struct messages *messages) {
    const struct profile *profile = &focus->scope->profile;
    struct source_view *source = allocate_zeroed(1, sizeof *source);
    source->view = (struct view){&source_view_kind, focus, row};
    if (!source_file_read(&source->file, profile->trace, &profile->rows->list.items[row],
                          messages)) {
        free_source(&source->view);
        return NULL;
    }
    size_t line = source->file.line - (source->file.line > 0);
    source->cursor = (struct line_cursor){.count = source->file.lines.count,
                                          .line = line,
                                          .top = line - MINIMUM(line, (size_t)LINES_ABOVE)};
    return &source->view;
}
