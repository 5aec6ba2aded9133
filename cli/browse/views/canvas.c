#include "cli/browse/views/canvas.h"

#include "libfmt/text/text.h"

void canvas_put(struct canvas *canvas, struct area area, size_t x, size_t y, enum style style,
                const char *clean_text) {
    if (x >= area.width || y >= area.height)
        return;
    char *fitted = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&fitted, &size));
    text_put_start(out, clean_text, area.width - x);
    fclose(out);
    ARRAY_PUSH(canvas->pieces, (struct piece_of_text){area.x + x, area.y + y, style, fitted});
}

void canvas_fill(struct canvas *canvas, struct area area, size_t y, enum style style) {
    AUTO_FREE char *blanks = format_text("%*s", (int)area.width, "");
    canvas_put(canvas, area, 0, y, style, blanks);
}

void canvas_free(struct canvas *canvas) {
    ARRAY_EACH(piece, canvas->pieces)
        free(piece->text);
    free(canvas->pieces.items);
}
