#include "cli/browse/model/neighbors.h"

// `places` has, for each row, its index in the list plus 1.
static void add_node(neighbor_array *list, uint32_t *places, uint32_t row,
                     const struct call_node *node, bool adds_time) {
    if (!places[row]) {
        ARRAY_PUSH(*list, (struct neighbor){.row = row});
        places[row] = (uint32_t)list->count;
    }
    struct neighbor *neighbor = &list->items[places[row] - 1];
    neighbor->calls += node->calls;
    neighbor->total_ns += adds_time ? node->total_ns : 0;
    neighbor->has_time |= adds_time;
    neighbor->estimates |= node->estimates;
}

void neighbors_find(const struct focus *focus, uint32_t row, neighbor_array *callers,
                    neighbor_array *callees) {
    const struct call_tree *tree = &focus->scope->profile.tree;
    const struct call_node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *caller_places = allocate_zeroed(tree->row_count, sizeof *caller_places);
    AUTO_FREE uint32_t *callee_places = allocate_zeroed(tree->row_count, sizeof *callee_places);
    // For each node, whether it or an ancestor with its row has been counted as a callee.
    AUTO_FREE bool *is_counted = allocate_zeroed(tree->nodes.count, sizeof *is_counted);
    for (uint32_t index = 1; index < tree->nodes.count; index++) {
        const struct call_node *node = &nodes[index];
        if (!focus->is_inside[index])
            continue;
        if (node->row == row && node->parent)
            add_node(callers, caller_places, nodes[node->parent].row, node,
                     focus_is_outermost(focus, index));
        is_counted[index] = is_counted[focus->scope->recursed_from[index]];
        if (focus->is_inside[node->parent] && nodes[node->parent].row == row) {
            add_node(callees, callee_places, node->row, node,
                     !is_counted[index] && node->row != row);
            is_counted[index] = true;
        }
    }
}
