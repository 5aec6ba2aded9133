// A cursor among numbered lines, of which only some fit on the screen.
#pragma once

#include "cli/browse/views/view.h"

// Starts zeroed but for `count`.
struct line_cursor {
    size_t count;
    size_t line, top;
    size_t height; // when it was last drawn
};

// Does nothing for an action that is not a move.
void line_cursor_move(struct line_cursor *cursor, enum action action);

// Scrolls as little as it takes to show the cursor. Returns the end of the visible lines.
size_t line_cursor_show(struct line_cursor *cursor, size_t height);

// Moves to the next or previous line that matches, going on at the other end.
bool line_cursor_find(struct line_cursor *cursor, bool goes_back,
                      bool (*matches)(const void *context, size_t line, const struct search *),
                      const void *context, const struct search *search);
