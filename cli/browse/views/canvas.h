// One screenful as data: pieces of clean text, each with its place and style.
#pragma once

#include "libraw/base/memory.h"

enum style {
    STYLE_PLAIN,
    STYLE_TITLE,
    STYLE_HEADING,
    STYLE_CURSOR,
    STYLE_HEAVY, // a large share of the time
    STYLE_MATCH,
    STYLE_WARNING,
    STYLES,
};

struct area {
    size_t x, y, width, height;
};

struct piece_of_text {
    size_t x, y;
    enum style style;
    char *text;
};

// Starts zeroed but for its size. A later piece covers an earlier one.
struct canvas {
    size_t width, height;
    ARRAY(struct piece_of_text) pieces;
};

// Writes at a place within the area, and cuts the text at the area's edge.
void canvas_put(struct canvas *canvas, struct area area, size_t x, size_t y, enum style style,
                const char *clean_text);

// Gives a whole line of the area this style.
void canvas_fill(struct canvas *canvas, struct area area, size_t y, enum style style);

void canvas_free(struct canvas *canvas);

// What is left of the area below its first lines.
static inline struct area area_below(struct area area, size_t lines) {
    lines = MINIMUM(lines, area.height);
    return (struct area){area.x, area.y + lines, area.width, area.height - lines};
}
