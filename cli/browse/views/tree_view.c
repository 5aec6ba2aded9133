#include "cli/browse/views/tree_view.h"

#include <inttypes.h>

#include "cli/browse/model/folds.h"
#include "cli/browse/views/grid.h"

enum { FIGURE_TOTAL, FIGURE_PERCENT, FIGURE_SELF, FIGURE_CALLS, FIGURES };

struct tree_view {
    struct view view;
    struct folds folds;
    struct grid grid;
    uint32_t cursor; // a visible fold; 0 only in an empty tree
    size_t cursor_y; // how many lines to show above it, if there are that many
    size_t height;
};

static struct fold *current(const struct tree_view *tree) {
    return &tree->folds.list.items[tree->cursor];
}

static void sort(struct tree_view *tree) {
    static const enum fold_order orders[] = {FOLDS_BY_TOTAL, FOLDS_BY_TOTAL, FOLDS_BY_SELF,
                                             FOLDS_BY_CALLS, FOLDS_BY_NAME};
    folds_sort(&tree->folds, orders[tree->grid.sort], tree->grid.is_reversed);
}

struct view *tree_view_open(const struct focus *focus, const struct view *model) {
    static const struct grid_column columns[] = {
        {"total"}, {"%", 1}, {"self", 2}, {"calls"}, {"name", .ascends = true}};
    struct tree_view *tree = allocate_zeroed(1, sizeof *tree);
    tree->view = (struct view){&tree_view_kind, focus, FUNCTION_ROOT};
    tree->grid = (struct grid){columns, FIGURES, FIGURE_TOTAL};
    folds_init(&tree->folds, focus);
    if (model) {
        tree->grid.sort = ((const struct tree_view *)model)->grid.sort;
        tree->grid.is_reversed = ((const struct tree_view *)model)->grid.is_reversed;
        sort(tree);
    }
    tree->cursor = folds_next(&tree->folds, 0);
    return &tree->view;
}

// Returns the number of lines moved.
static size_t move(struct tree_view *tree, uint32_t *fold, size_t lines, bool goes_up) {
    size_t moved = 0;
    for (; *fold && moved < lines; moved++) {
        uint32_t next =
            goes_up ? folds_previous(&tree->folds, *fold) : folds_next(&tree->folds, *fold);
        if (!next)
            break;
        *fold = next;
    }
    return moved;
}

// A line that is on the screen stays where it is. Any other comes to the middle.
static void jump(struct tree_view *tree, uint32_t target) {
    uint32_t fold = tree->cursor;
    move(tree, &fold, tree->cursor_y, true);
    size_t y = 0;
    while (y < tree->height && fold != target && move(tree, &fold, 1, false))
        y++;
    tree->cursor_y = fold == target && y < tree->height ? y : SIZE_MAX;
    tree->cursor = target;
}

void tree_view_select(struct view *view, uint32_t row) {
    struct tree_view *tree = (struct tree_view *)view;
    uint32_t node = current(tree)->row == row ? 0 : focus_heaviest_node(view->focus, row);
    if (node) {
        tree->cursor = folds_reveal_node(&tree->folds, node);
        tree->cursor_y = SIZE_MAX;
    }
}

static void add_line(struct tree_view *tree, uint32_t index, const struct search *search) {
    const struct fold *fold = &tree->folds.list.items[index];
    uint64_t whole_ns = tree->view.focus->totals.total_ns;
    struct grid_line line = {
        .figures = {format_estimate(fold->total_ns, fold->estimates & ESTIMATED_TOTAL),
                    format_percent(fold->total_ns, whole_ns),
                    format_estimate(fold->self_ns, fold->estimates & ESTIMATED_SELF),
                    has_count(fold->calls, fold->estimates) ? format_short("%" PRIu64, fold->calls)
                                                            : format_short("-")},
        .name = view_row_title(&tree->view, fold->row),
        .bullet = !fold->has_children ? "  "
                  : fold->is_open     ? "- "
                                      : "+ ",
        .depth = fold->depth - 1,
        .is_cursor = index == tree->cursor,
        .is_match = search_matches_row(search, fold->row),
        .is_heavy = is_heavy_share(fold->total_ns, whole_ns),
    };
    if (fold->recursion > 1)
        line.note = format_short(" (%u deep)", fold->recursion);
    ARRAY_PUSH(tree->grid.lines, line);
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct tree_view *tree = (struct tree_view *)view;
    size_t height = tree->height = MAXIMUM(area_below(area, 1).height, 1U);
    size_t above = tree->cursor_y == SIZE_MAX ? height / 2 : MINIMUM(tree->cursor_y, height - 1);
    // Near the end of the tree, lines from above fill the screen.
    uint32_t fold = tree->cursor;
    above = height - 1 - move(tree, &fold, height - 1 - above, false);
    fold = tree->cursor;
    tree->cursor_y = move(tree, &fold, above, true);
    for (size_t y = 0; fold && y < height; y++, fold = folds_next(&tree->folds, fold))
        add_line(tree, fold, search);
    if (!tree->cursor)
        canvas_put(canvas, area, 1, 1, STYLE_CURSOR, "(none)");
    return grid_draw(&tree->grid, canvas, area) ? "~ is estimated from samples." : NULL;
}

static void step(struct tree_view *tree, bool goes_up) {
    size_t y = MINIMUM(tree->cursor_y, tree->height);
    if (move(tree, &tree->cursor, 1, goes_up))
        tree->cursor_y = goes_up ? y - (y > 0) : y + 1;
}

static void act(struct view *view, enum action action) {
    struct tree_view *tree = (struct tree_view *)view;
    if (grid_change_order(&tree->grid, action))
        sort(tree);
    if (!tree->cursor)
        return;
    struct fold *fold = current(tree);
    bool shows_children = fold->has_children && fold->is_open;
    if (action == ACTION_UP || action == ACTION_DOWN || (action == ACTION_RIGHT && shows_children))
        step(tree, action == ACTION_UP);
    else if (action == ACTION_PAGE_UP || action == ACTION_PAGE_DOWN)
        move(tree, &tree->cursor, tree->height, action == ACTION_PAGE_UP);
    else if (action == ACTION_FIRST)
        jump(tree, folds_next(&tree->folds, 0));
    else if (action == ACTION_LAST)
        jump(tree, folds_previous(&tree->folds, 0));
    else if (action == ACTION_LEFT && !shows_children)
        jump(tree, fold->parent ?: tree->cursor);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT || action == ACTION_TOGGLE)
        fold->is_open = !shows_children;
    else if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL)
        folds_set_all(&tree->folds, tree->cursor, action == ACTION_OPEN_ALL);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    struct tree_view *tree = (struct tree_view *)view;
    uint32_t found = folds_find(&tree->folds, tree->cursor, search->matches_row, goes_back);
    if (found)
        jump(tree, found);
    return found;
}

static uint32_t selected_row(const struct view *view) {
    return current((const struct tree_view *)view)->row;
}

static void free_tree(struct view *view) {
    folds_free(&((struct tree_view *)view)->folds);
    free(view);
}

const struct view_kind tree_view_kind = {
    .title = "Call tree",
    .hints = "Tab list  ←→ fold  c callers  f focus  s slowest  / search",
    .shows_focus = true,
    .draw = draw,
    .act = act,
    .find = find,
    .selected_row = selected_row,
    .free = free_tree,
};
