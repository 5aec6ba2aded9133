#include "cli/browse/history.h"

const struct scope *history_scope(const history *pages, const struct scope_choice *choice) {
    ARRAY_EACH(page, *pages)
        if (page->scope && scope_is_of(page->scope, choice))
            return page->scope;
    return NULL;
}

const struct view *history_latest(const history *pages, const struct view_kind *kind,
                                  const struct view_kind *other) {
    for (size_t i = pages->count; i--;)
        if (pages->items[i].view->kind == kind || pages->items[i].view->kind == other)
            return pages->items[i].view;
    return NULL;
}

void page_free(struct page *page) {
    if (page->view)
        page->view->kind->free(page->view);
    if (page->twin)
        page->twin->kind->free(page->twin);
    if (page->focus)
        focus_free(page->focus);
    if (page->scope)
        scope_free(page->scope);
}

void history_free(history *pages) {
    while (pages->count)
        page_free(&pages->items[--pages->count]);
    free(pages->items);
}
