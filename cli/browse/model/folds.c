#include "cli/browse/model/folds.h"

enum { OPENED_PERCENT = 5, MOST_OPENED = 30 };

static struct fold *at(const struct folds *folds, uint32_t fold) {
    return &folds->list.items[fold];
}

static const struct call_node *nodes_of(const struct folds *folds) {
    return folds->focus->scope->profile.tree.nodes.items;
}

static int in_order(const void *first, const void *second, void *context) {
    const struct folds *folds = context;
    const struct fold *a = at(folds, *(const uint32_t *)first);
    const struct fold *b = at(folds, *(const uint32_t *)second);
    const struct row *rows = folds->focus->scope->profile.rows->list.items;
    int order = folds->order == FOLDS_BY_SELF    ? COMPARE(b->self_ns, a->self_ns)
                : folds->order == FOLDS_BY_CALLS ? COMPARE(b->calls, a->calls)
                : folds->order == FOLDS_BY_NAME  ? strcmp(rows[a->row].label, rows[b->row].label)
                                                 : 0;
    order = order ?: COMPARE(b->total_ns, a->total_ns);
    order = order ?: COMPARE(a->row, b->row);
    return folds->is_reversed ? -order : order;
}

static void sort_children(struct folds *folds, uint32_t parent) {
    uint32_t count = at(folds, parent)->child_count;
    uint32_t *children = folds->sorted.items + at(folds, parent)->first_child;
    qsort_r(children, count, sizeof *children, in_order, folds);
    for (uint32_t rank = 0; rank < count; rank++)
        at(folds, children[rank])->rank = rank;
}

// Adds the node to the parent's child with its row, and with it the calls in which it recurses.
static void add_to_child(struct folds *folds, uint32_t parent, uint32_t node, index_array *added) {
    const struct call_node *nodes = nodes_of(folds);
    uint32_t row = nodes[node].row, *child = &folds->child_of_row[row];
    if (!*child) {
        *child = (uint32_t)folds->list.count;
        bool is_open = at(folds, parent)->opens_children;
        struct fold fresh = {.row = row,
                             .parent = parent,
                             .depth = at(folds, parent)->depth + 1,
                             .is_open = is_open,
                             .opens_children = is_open};
        ARRAY_PUSH(folds->list, fresh);
        ARRAY_PUSH(folds->sorted, *child);
    }
    struct fold *fold = at(folds, *child);
    fold->total_ns += nodes[node].total_ns;
    for (uint32_t level = 1; node; level++) {
        ARRAY_PUSH(*added, node);
        fold->node_count++;
        fold->self_ns += nodes[node].self_ns;
        fold->calls += nodes[node].calls;
        fold->estimates |= nodes[node].estimates;
        fold->recursion = MAXIMUM(fold->recursion, level);
        uint32_t callee = nodes[node].first_child;
        for (node = 0; callee; callee = nodes[callee].next_sibling) {
            fold->has_children |= nodes[callee].row != row;
            node = nodes[callee].row == row ? callee : node;
        }
    }
}

// Gives each of the new folds, from `first` on, its run of the added nodes.
static void store_nodes(struct folds *folds, uint32_t first, const index_array *added) {
    ARRAY_RESERVE(folds->nodes, folds->nodes.count + added->count);
    for (uint32_t child = first; child < folds->list.count; child++) {
        folds->nodes.count += at(folds, child)->node_count;
        at(folds, child)->first_node = (uint32_t)folds->nodes.count;
    }
    for (size_t i = added->count; i--;) {
        struct fold *fold = at(folds, folds->child_of_row[nodes_of(folds)[added->items[i]].row]);
        folds->nodes.items[--fold->first_node] = added->items[i];
    }
    for (uint32_t child = first; child < folds->list.count; child++)
        folds->child_of_row[at(folds, child)->row] = 0;
}

static void work_out_children(struct folds *folds, uint32_t parent) {
    const struct fold fold = *at(folds, parent);
    if (fold.child_count || !fold.has_children)
        return;
    const struct call_node *nodes = nodes_of(folds);
    uint32_t first = (uint32_t)folds->list.count;
    index_array added = {0};
    if (!parent)
        ARRAY_EACH(root, folds->focus->roots)
            add_to_child(folds, parent, *root, &added);
    for (uint32_t i = fold.first_node; i < fold.first_node + fold.node_count; i++)
        for (uint32_t node = nodes[folds->nodes.items[i]].first_child; node;
             node = nodes[node].next_sibling)
            if (nodes[node].row != fold.row)
                add_to_child(folds, parent, node, &added);
    store_nodes(folds, first, &added);
    free(added.items);
    at(folds, parent)->first_child = first;
    at(folds, parent)->child_count = (uint32_t)folds->list.count - first;
    sort_children(folds, parent);
}

// The first or last child, or 0.
static uint32_t end_child(struct folds *folds, uint32_t parent, bool is_last) {
    work_out_children(folds, parent);
    const struct fold *fold = at(folds, parent);
    if (!fold->child_count)
        return 0;
    return folds->sorted.items[fold->first_child + (is_last ? fold->child_count - 1 : 0)];
}

static uint32_t sibling(const struct folds *folds, uint32_t fold, bool is_previous) {
    const struct fold *parent = at(folds, at(folds, fold)->parent);
    uint32_t rank = at(folds, fold)->rank;
    if (!fold || (is_previous ? rank == 0 : rank + 1 == parent->child_count))
        return 0;
    return folds->sorted.items[parent->first_child + (is_previous ? rank - 1 : rank + 1)];
}

void folds_init(struct folds *folds, const struct focus *focus) {
    *folds = (struct folds){.focus = focus};
    folds->child_of_row =
        allocate_zeroed(focus->scope->profile.tree.row_count, sizeof *folds->child_of_row);
    ARRAY_PUSH(folds->list, (struct fold){.has_children = focus->roots.count, .is_open = true});
    ARRAY_PUSH(folds->sorted, 0);
    work_out_children(folds, 0);
    for (uint32_t fold = 1, opened = 0; fold < folds->list.count && opened < MOST_OPENED; fold++) {
        if (at(folds, fold)->has_children &&
            at(folds, fold)->total_ns >= focus->totals.total_ns / 100 * OPENED_PERCENT) {
            at(folds, fold)->is_open = true;
            work_out_children(folds, fold);
            opened++;
        }
    }
}

void folds_free(struct folds *folds) {
    free(folds->list.items);
    free(folds->sorted.items);
    free(folds->nodes.items);
    free(folds->child_of_row);
}

void folds_sort(struct folds *folds, enum fold_order order, bool is_reversed) {
    folds->order = order;
    folds->is_reversed = is_reversed;
    for (uint32_t fold = 0; fold < folds->list.count; fold++)
        sort_children(folds, fold);
}

void folds_set_all(struct folds *folds, uint32_t fold, bool is_open) {
    AUTO_FREE bool *is_beneath = allocate_zeroed(folds->list.count, sizeof *is_beneath);
    for (uint32_t i = fold; i < folds->list.count; i++) {
        is_beneath[i] = i == fold || is_beneath[at(folds, i)->parent];
        if (is_beneath[i])
            at(folds, i)->is_open = at(folds, i)->opens_children = is_open;
    }
    at(folds, 0)->is_open = true;
}

// A walk goes into the folds that are open or, given `leads_on`, into those with a marked node.
static bool is_entered(const struct folds *folds, uint32_t index, const bool *leads_on) {
    const struct fold *fold = at(folds, index);
    if (!leads_on || !index)
        return fold->is_open;
    for (uint32_t i = fold->first_node; i < fold->first_node + fold->node_count; i++)
        if (leads_on[folds->nodes.items[i]])
            return true;
    return false;
}

static uint32_t step_forward(struct folds *folds, uint32_t fold, const bool *leads_on) {
    uint32_t next = is_entered(folds, fold, leads_on) ? end_child(folds, fold, false) : 0;
    for (; !next && fold; fold = at(folds, fold)->parent)
        next = sibling(folds, fold, false);
    return next;
}

static uint32_t step_back(struct folds *folds, uint32_t fold, const bool *leads_on) {
    uint32_t previous = sibling(folds, fold, true);
    if (fold && !previous)
        return at(folds, fold)->parent;
    while (at(folds, previous)->has_children && is_entered(folds, previous, leads_on))
        previous = end_child(folds, previous, true);
    return previous;
}

uint32_t folds_next(struct folds *folds, uint32_t fold) {
    return step_forward(folds, fold, NULL);
}

uint32_t folds_previous(struct folds *folds, uint32_t fold) {
    return step_back(folds, fold, NULL);
}

static uint32_t reveal(struct folds *folds, uint32_t fold) {
    for (uint32_t above = at(folds, fold)->parent; above; above = at(folds, above)->parent)
        at(folds, above)->is_open = true;
    return fold;
}

uint32_t folds_find(struct folds *folds, uint32_t from, const bool *is_wanted, bool goes_back) {
    const struct call_tree *tree = &folds->focus->scope->profile.tree;
    // For each node, whether a wanted one lies beneath it. The walk works out no other folds.
    AUTO_FREE bool *leads_on = allocate_zeroed(tree->nodes.count, sizeof *leads_on);
    for (size_t node = tree->nodes.count; --node;)
        if (leads_on[node] || is_wanted[tree->nodes.items[node].row])
            leads_on[tree->nodes.items[node].parent] = true;
    for (uint32_t fold = from, ends = 0; ends < 2; ends += !fold) {
        fold = goes_back ? step_back(folds, fold, leads_on) : step_forward(folds, fold, leads_on);
        if (fold && is_wanted[at(folds, fold)->row])
            return reveal(folds, fold);
    }
    return 0;
}

uint32_t folds_reveal_node(struct folds *folds, uint32_t node) {
    index_array rows = {0};
    for (; folds->focus->is_inside[node]; node = nodes_of(folds)[node].parent)
        ARRAY_PUSH(rows, nodes_of(folds)[node].row);
    uint32_t fold = 0;
    for (size_t i = rows.count; i--;) {
        if (rows.items[i] == at(folds, fold)->row)
            continue;
        work_out_children(folds, fold);
        for (fold = at(folds, fold)->first_child; at(folds, fold)->row != rows.items[i];)
            fold++;
    }
    free(rows.items);
    return reveal(folds, fold);
}
