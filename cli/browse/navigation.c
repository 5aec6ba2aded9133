#include "cli/browse/navigation.h"

#include "cli/browse/keys.h"
#include "cli/browse/model/notes.h"
#include "cli/browse/views/function_list.h"
#include "cli/browse/views/neighbor_view.h"
#include "cli/browse/views/slow_call_list.h"
#include "cli/browse/views/source_view.h"
#include "cli/browse/views/text_view.h"
#include "cli/browse/views/thread_list.h"
#include "cli/browse/views/tree_view.h"
#include "libfmt/query/sampled.h"

static struct view *current(const history *pages) {
    return ARRAY_LAST(*pages).view;
}

static void add_view(history *pages, struct view *view) {
    if (view)
        ARRAY_PUSH(*pages, (struct page){.view = view});
}

static void go_back(history *pages) {
    page_free(&pages->items[--pages->count]);
}

static const struct view *latest_overview(const history *pages) {
    return history_latest(pages, &function_list_kind, &tree_view_kind);
}

// The list or the tree, with its cursor on the row unless that is the root.
static struct view *open_overview(const history *pages, const struct view_kind *kind,
                                  const struct focus *focus, uint32_t row) {
    const struct view *model = history_latest(pages, kind, NULL);
    bool is_tree = kind == &tree_view_kind;
    struct view *view = (is_tree ? tree_view_open : function_list_open)(focus, model);
    if (row != FUNCTION_ROOT)
        (is_tree ? tree_view_select : function_list_select)(view, row);
    return view;
}

// Gives the page a focus in the chosen scope. Returns false if that cannot be read.
static bool prepare_page(struct page *page, const history *pages, const struct origin *origin,
                         const struct scope_choice *choice, const uint32_t *path, size_t length) {
    const struct scope *scope = history_scope(pages, choice);
    if (!scope)
        scope = page->scope = scope_read(origin, choice);
    if (scope)
        page->focus = focus_new(scope, path, length);
    return scope;
}

bool navigation_start(history *pages, const struct origin *origin,
                      const struct selection *selection) {
    struct scope_choice choice = {
        .threads = {(uint32_t *)selection->threads, selection->thread_count},
        .on_cpu = origin->options->filter.on_cpu};
    struct page page = {0};
    if (!prepare_page(&page, pages, origin, &choice, NULL, 0))
        return false;
    page.view = function_list_open(page.focus, NULL);
    ARRAY_PUSH(*pages, page);
    return true;
}

// The latest page with figures once more, in another scope.
static void change_scope(history *pages, const struct scope_choice *choice) {
    size_t index = pages->count - 1;
    while (!pages->items[index].view->kind->shows_focus)
        index--;
    const struct view *view = pages->items[index].view;
    const struct focus *focus = view->focus;
    struct page page = {0};
    if (!prepare_page(&page, pages, focus->scope->origin, choice, focus->path.items,
                      focus->path.count))
        return;
    // At the top of a list, the user wants to see what is at the top now.
    uint32_t row = view->kind == &function_list_kind && function_list_is_at_top(view)
                       ? FUNCTION_ROOT
                       : view_selected_row(view);
    page.view = view->kind == &neighbor_view_kind
                    ? neighbor_view_open(page.focus, view->subject, view)
                    : open_overview(pages, view->kind, page.focus, row);
    if (current(pages)->kind == &thread_list_kind)
        go_back(pages);
    ARRAY_PUSH(*pages, page);
}

static void switch_clock(history *pages, struct messages *refusal) {
    const struct scope *scope = current(pages)->focus->scope;
    struct scope_choice choice = scope->choice;
    choice.on_cpu = !choice.on_cpu;
    if (dump_has_cpu(&scope->origin->trace->dump))
        change_scope(pages, &choice);
    else
        fail(refusal, "This dump cannot tell when its threads waited; use record --cpu.");
}

static void switch_details(history *pages) {
    struct scope_choice choice = current(pages)->focus->scope->choice;
    choice.is_detailed = !choice.is_detailed;
    change_scope(pages, &choice);
}

static void list_threads(history *pages) {
    const struct focus *focus = current(pages)->focus;
    struct scope_choice all = focus->scope->choice;
    all.threads = (index_array){0};
    for (uint32_t i = 0; i < focus->scope->origin->trace->dump.threads.count; i++)
        ARRAY_PUSH(all.threads, i);
    add_view(pages, thread_list_open(focus, history_scope(pages, &all) ?: focus->scope));
    free(all.threads.items);
}

static void choose_threads(history *pages) {
    struct scope_choice choice = current(pages)->focus->scope->choice;
    choice.threads = thread_list_chosen(current(pages));
    change_scope(pages, &choice);
    free(choice.threads.items);
}

// A caller of the focus lies outside it, so the focus widens until it has the function.
static const struct focus *focus_with(const history *pages, uint32_t row, struct page *page) {
    const struct focus *focus = current(pages)->focus;
    while (focus->path.count && !focus_heaviest_node(focus, row)) {
        struct focus *wider = focus_new(focus->scope, focus->path.items, focus->path.count - 1);
        if (page->focus)
            focus_free(page->focus);
        focus = page->focus = wider;
    }
    return focus;
}

static void narrow_focus(history *pages, uint32_t row, struct messages *refusal) {
    const struct focus *focus = current(pages)->focus;
    if (focus->path.count && ARRAY_LAST(focus->path) == row) {
        fail(refusal, "The focus is on this function already.");
        return;
    }
    struct page page = {0};
    focus = focus_with(pages, row, &page);
    index_array path = {0};
    ARRAY_EACH(earlier, focus->path)
        ARRAY_PUSH(path, *earlier);
    ARRAY_PUSH(path, row);
    page_free(&page);
    page.focus = focus_new(current(pages)->focus->scope, path.items, path.count);
    free(path.items);
    page.view = open_overview(pages, latest_overview(pages)->kind, page.focus, FUNCTION_ROOT);
    ARRAY_PUSH(*pages, page);
}

static void show_neighbors(history *pages, uint32_t row) {
    const struct view *model = current(pages)->kind == &neighbor_view_kind ? current(pages) : NULL;
    if (model && model->subject == row)
        return;
    struct page page = {0};
    page.view = neighbor_view_open(focus_with(pages, row, &page), row, model);
    ARRAY_PUSH(*pages, page);
}

static void switch_overview(history *pages) {
    struct page *page = &ARRAY_LAST(*pages);
    struct view *view = page->view;
    uint32_t row = view_selected_row(view);
    if (view != latest_overview(pages)) {
        struct page next = {0};
        const struct focus *focus = row ? focus_with(pages, row, &next) : view->focus;
        next.view = open_overview(pages, &tree_view_kind, focus, row);
        ARRAY_PUSH(*pages, next);
        return;
    }
    bool is_tree = view->kind == &tree_view_kind;
    if (page->twin)
        (is_tree ? function_list_select : tree_view_select)(page->twin, row);
    page->view = page->twin
                     ?: open_overview(pages, is_tree ? &function_list_kind : &tree_view_kind,
                                      view->focus, row);
    page->twin = view;
}

static void go_to_function(history *pages, enum action action, struct messages *refusal) {
    const struct view *view = current(pages);
    uint32_t row = view_selected_row(view);
    if (row == FUNCTION_ROOT)
        fail(refusal, "No function is under the cursor.");
    else if (action == ACTION_FOCUS)
        narrow_focus(pages, row, refusal);
    else if (action == ACTION_SLOWEST)
        add_view(pages, slow_call_list_open(view->focus, row, refusal));
    else if (action == ACTION_SOURCE)
        add_view(pages, source_view_open(view->focus, row, refusal));
    else
        show_neighbors(pages, row);
}

// The tree of one call: its thread, for as long as it lasted, with the focus on its function.
static void enter_call(history *pages) {
    const struct view *view = current(pages);
    const struct call_length *call = slow_call_list_selected(view);
    if (!call)
        return;
    uint32_t thread = call->thread;
    struct scope_choice choice = view->focus->scope->choice;
    choice.threads = (index_array){&thread, 1};
    choice.is_one_call = true;
    choice.from_ns = call->from_ns;
    // A window ends before what begins at its last moment, so it must not be empty.
    choice.to_ns = MAXIMUM(call->to_ns, call->from_ns + 1);
    struct page page = {0};
    if (!prepare_page(&page, pages, view->focus->scope->origin, &choice, &view->subject, 1))
        return;
    page.view = open_overview(pages, &tree_view_kind, page.focus, FUNCTION_ROOT);
    ARRAY_PUSH(*pages, page);
}

static void enter(history *pages, struct messages *refusal) {
    struct view *view = current(pages);
    if (view->kind == &thread_list_kind)
        choose_threads(pages);
    else if (view->kind == &slow_call_list_kind)
        enter_call(pages);
    else if (view->kind == &tree_view_kind)
        view->kind->act(view, ACTION_TOGGLE);
    else if (view->kind->shows_focus)
        go_to_function(pages, ACTION_NEIGHBORS, refusal);
}

// The key that opens such a page also closes it.
static void toggle_aside(history *pages, const struct view_kind *kind) {
    const struct focus *focus = current(pages)->focus;
    if (current(pages)->kind == kind)
        go_back(pages);
    else if (kind == &thread_list_kind)
        list_threads(pages);
    else
        add_view(pages,
                 text_view_open(kind, focus,
                                kind == &help_view_kind ? keys_help() : notes_all(focus->scope)));
}

void navigation_step(history *pages, enum action action, struct messages *refusal) {
    switch (action) {
    case ACTION_ENTER:
        enter(pages, refusal);
        break;
    case ACTION_SWITCH:
        switch_overview(pages);
        break;
    case ACTION_NEIGHBORS:
    case ACTION_FOCUS:
    case ACTION_SLOWEST:
    case ACTION_SOURCE:
        go_to_function(pages, action, refusal);
        break;
    case ACTION_BACK:
        if (pages->count > 1)
            go_back(pages);
        else
            fail(refusal, "This is the first page; q quits.");
        break;
    case ACTION_CLOCK:
        switch_clock(pages, refusal);
        break;
    case ACTION_DETAILS:
        switch_details(pages);
        break;
    case ACTION_THREADS:
        toggle_aside(pages, &thread_list_kind);
        break;
    case ACTION_NOTES:
        toggle_aside(pages, &notes_view_kind);
        break;
    case ACTION_HELP:
        toggle_aside(pages, &help_view_kind);
        break;
    default:
        break;
    }
}
