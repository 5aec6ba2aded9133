// The pages that the user has gone through. The last is on the screen, and going back drops it.
//
// A page borrows only from earlier ones, so a scope that any of them has read is not read again.
#pragma once

#include "cli/browse/views/view.h"

struct page {
    struct view *view;
    struct view *twin;   // the tree of a list or the list of a tree, once it has been seen
    struct focus *focus; // these two are NULL if the view has those of an earlier page
    struct scope *scope;
};

typedef ARRAY(struct page) history;

// The scope that a page has for this choice, or NULL.
const struct scope *history_scope(const history *pages, const struct scope_choice *choice);

// The latest view of either kind, or NULL.
const struct view *history_latest(const history *pages, const struct view_kind *kind,
                                  const struct view_kind *other);

void page_free(struct page *page);
void history_free(history *pages);
