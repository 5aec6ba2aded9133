// A view: one way to look at a focus, with its own cursor. Each kind embeds `struct view` first.
#pragma once

#include "cli/browse/model/focus.h"
#include "cli/browse/model/search.h"
#include "cli/browse/views/canvas.h"

enum action {
    // Within a view:
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_TOGGLE,
    ACTION_OPEN_ALL,
    ACTION_CLOSE_ALL,
    ACTION_SORT_LEFT,
    ACTION_SORT_RIGHT,
    ACTION_REVERSE,
    // Of the browser:
    ACTION_ENTER,
    ACTION_SWITCH,
    ACTION_NEIGHBORS,
    ACTION_FOCUS,
    ACTION_SLOWEST,
    ACTION_SOURCE,
    ACTION_BACK,
    ACTION_SEARCH,
    ACTION_FIND_NEXT,
    ACTION_FIND_PREVIOUS,
    ACTION_THREADS,
    ACTION_CLOCK,
    ACTION_DETAILS,
    ACTION_NOTES,
    ACTION_HELP,
    ACTION_QUIT,
    ACTION_NONE,
};

struct view {
    const struct view_kind *kind;
    const struct focus *focus;
    uint32_t subject; // the row that it is about, or FUNCTION_ROOT
};

struct view_kind {
    const char *title; // the subject's name follows it
    const char *hints; // the keys that matter most
    bool shows_focus;  // rather than all of the scope, or no figures
    // Returns a legend for the marks that it drew, or NULL.
    const char *(*draw)(struct view *, struct canvas *, struct area, const struct search *);
    void (*act)(struct view *, enum action);
    // Moves to the next or previous match. Returns false if there is none.
    bool (*find)(struct view *, const struct search *, bool goes_back);
    // The row under the cursor, or FUNCTION_ROOT. NULL if that is always the subject.
    uint32_t (*selected_row)(const struct view *);
    void (*free)(struct view *);
};

static inline uint32_t view_selected_row(const struct view *view) {
    return view->kind->selected_row ? view->kind->selected_row(view) : view->subject;
}

// Clean text, which the caller frees.
static inline char *view_row_title(const struct view *view, uint32_t row) {
    return row_title(&view->focus->scope->profile.rows->list.items[row]);
}

// What a ~ means on the figures of a function.
static inline const char *mark_legend(const struct view *view) {
    return view->focus->scope->selection.is_estimated
               ? "~ is estimated from samples, or mostly below what the clock can resolve."
               : "~ is mostly below what the clock can resolve.";
}
