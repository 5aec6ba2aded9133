#include "cli/browse/views/text_view.h"

#include "cli/browse/views/cursor.h"
#include "libfmt/text/text.h"

struct text_view {
    struct view view;
    char *text;
    char *wrapped; // as it was last drawn; the lines lie in it
    text_array lines;
    struct line_cursor cursor; // it is not shown, and is always on the top line
};

static void wrap(struct text_view *self, size_t width) {
    free(self->wrapped);
    size_t size;
    FILE *out = checked(open_memstream(&self->wrapped, &size));
    AUTO_FREE char *copy = copy_text(self->text);
    for (char *rest = copy; rest && *rest;) {
        const char *paragraph = strsep(&rest, "\n");
        if (text_width(paragraph) <= width)
            fprintf(out, "%s\n", paragraph);
        else
            text_put_wrapped(out, paragraph, width, 0);
    }
    fclose(out);
    self->lines.count = 0;
    for (char *rest = self->wrapped; rest && *rest;)
        ARRAY_PUSH(self->lines, strsep(&rest, "\n"));
    self->cursor.count = self->lines.count;
}

static bool matches(const void *context, size_t line, const struct search *search) {
    return search_matches(search, ((const struct text_view *)context)->lines.items[line]);
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct text_view *self = (struct text_view *)view;
    wrap(self, area.width);
    size_t count = self->lines.count;
    size_t top = MINIMUM(self->cursor.line, count - MINIMUM(count, area.height));
    self->cursor = (struct line_cursor){count, top, top, area.height};
    for (size_t y = 0; y < area.height && top + y < count; y++)
        canvas_put(canvas, area, 0, y, matches(self, top + y, search) ? STYLE_MATCH : STYLE_PLAIN,
                   self->lines.items[top + y]);
    return top + area.height < count ? "↓ shows more." : NULL;
}

static void act(struct view *view, enum action action) {
    line_cursor_move(&((struct text_view *)view)->cursor, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    return line_cursor_find(&((struct text_view *)view)->cursor, goes_back, matches, view, search);
}

static void free_text(struct view *view) {
    struct text_view *self = (struct text_view *)view;
    free(self->text);
    free(self->wrapped);
    free(self->lines.items);
    free(self);
}

const struct view_kind help_view_kind = {.title = "Keys",
                                         .hints = "Esc back",
                                         .draw = draw,
                                         .act = act,
                                         .find = find,
                                         .free = free_text};

const struct view_kind notes_view_kind = {.title = "Notes",
                                          .hints = "Esc back",
                                          .draw = draw,
                                          .act = act,
                                          .find = find,
                                          .free = free_text};

struct view *text_view_open(const struct view_kind *kind, const struct focus *focus, char *text) {
    struct text_view *self = allocate_zeroed(1, sizeof *self);
    self->view = (struct view){kind, focus, FUNCTION_ROOT};
    self->text = text;
    return &self->view;
}
