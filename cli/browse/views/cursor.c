#include "cli/browse/views/cursor.h"

void line_cursor_move(struct line_cursor *cursor, enum action action) {
    size_t last = cursor->count - MINIMUM(cursor->count, 1U);
    size_t step = action == ACTION_UP || action == ACTION_DOWN ? 1 : cursor->height;
    if (action == ACTION_UP || action == ACTION_PAGE_UP)
        cursor->line -= MINIMUM(cursor->line, step);
    else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN)
        cursor->line = MINIMUM(last, cursor->line + step);
    else if (action == ACTION_FIRST || action == ACTION_LAST)
        cursor->line = action == ACTION_FIRST ? 0 : last;
    if (action == ACTION_PAGE_UP)
        cursor->top -= MINIMUM(cursor->top, step);
    else if (action == ACTION_PAGE_DOWN)
        cursor->top += step;
}

size_t line_cursor_show(struct line_cursor *cursor, size_t height) {
    cursor->height = height;
    cursor->top = MINIMUM(cursor->top, cursor->count - MINIMUM(cursor->count, height));
    cursor->top = MINIMUM(cursor->top, cursor->line);
    if (height && cursor->line >= cursor->top + height)
        cursor->top = cursor->line + 1 - height;
    return MINIMUM(cursor->count, cursor->top + height);
}

bool line_cursor_find(struct line_cursor *cursor, bool goes_back,
                      bool (*matches)(const void *context, size_t line, const struct search *),
                      const void *context, const struct search *search) {
    for (size_t step = 1; step <= cursor->count; step++) {
        size_t line = (cursor->line + (goes_back ? cursor->count - step : step)) % cursor->count;
        if (matches(context, line, search)) {
            cursor->line = line;
            return true;
        }
    }
    return false;
}
