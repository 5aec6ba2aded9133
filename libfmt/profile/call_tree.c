#include "libfmt/profile/call_tree.h"

// Up to SPARSE_SLOT_BITS, slots are spent freely: a second probe is a mispredicted branch.
enum { FIRST_SLOT_BITS = 8, SPARSE_SLOT_BITS = 18 };

void call_tree_init(struct call_tree *tree) {
    *tree = (struct call_tree){.shift = 64 - FIRST_SLOT_BITS};
    tree->slots = allocate_zeroed((size_t)1 << FIRST_SLOT_BITS, sizeof *tree->slots);
    ARRAY_PUSH(tree->nodes, (struct call_node){.calls = 1});
}

static void grow_slots(struct call_tree *tree) {
    free(tree->slots);
    tree->shift--;
    tree->slots = allocate_zeroed((size_t)1 << (64 - tree->shift), sizeof *tree->slots);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        uint64_t key = child_key(tree->nodes.items[node].parent, tree->nodes.items[node].row);
        *call_tree_slot(tree->slots, tree->shift, key) = (struct child_slot){key, node};
    }
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t row) {
    struct child_slot *slot = call_tree_slot(tree->slots, tree->shift, child_key(parent, row));
    if (slot->node || tree->nodes.count >= MAX_TREE_NODES)
        return slot->node;
    uint32_t node = (uint32_t)tree->nodes.count;
    *slot = (struct child_slot){child_key(parent, row), node};
    ARRAY_PUSH(tree->nodes, (struct call_node){.parent = parent, .row = row});
    int bits = 64 - tree->shift;
    if (tree->nodes.count * (bits < SPARSE_SLOT_BITS ? 16 : 3) > (size_t)2 << bits)
        grow_slots(tree);
    return node;
}

uint32_t *call_tree_merge(struct call_tree *into, struct call_tree *from) {
    uint32_t *merged = allocate_zeroed(from->nodes.count, sizeof *merged);
    if (into->nodes.count == 1) {
        struct call_tree empty = *into;
        *into = *from;
        *from = empty;
        for (uint32_t i = 0; i < into->nodes.count; i++)
            merged[i] = i;
        return merged;
    }
    for (size_t i = 1; i < from->nodes.count; i++) {
        const struct call_node *node = &from->nodes.items[i];
        if (!(merged[i] = call_tree_child(into, merged[node->parent], node->row))) {
            free(merged);
            return NULL;
        }
        into->nodes.items[merged[i]].calls += node->calls;
        into->nodes.items[merged[i]].total_ns += node->total_ns;
    }
    return merged;
}

static int lightest_first(const void *first, const void *second, void *context) {
    const struct call_node *nodes = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return COMPARE(nodes[a].total_ns, nodes[b].total_ns) ?: COMPARE(b, a);
}

static void link_children(struct call_tree *tree) {
    struct call_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count - 1;
    AUTO_FREE uint32_t *order = allocate_zeroed(count, sizeof *order);
    for (uint32_t i = 0; i <= count; i++)
        nodes[i].first_child = nodes[i].next_sibling = 0;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, lightest_first, nodes);
    for (size_t i = 0; i < count; i++) {
        struct call_node *parent = &nodes[nodes[order[i]].parent];
        nodes[order[i]].next_sibling = parent->first_child;
        parent->first_child = order[i];
    }
}

static void mark_outermost(struct call_tree *tree) {
    struct call_node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *open = allocate_zeroed(tree->row_count, sizeof *open);
    size_t depth = 0;
    for (uint32_t last = 0, node; (node = call_tree_next(tree, last, true, &depth)); last = node) {
        for (; last != nodes[node].parent; last = nodes[last].parent)
            open[nodes[last].row]--;
        nodes[node].is_outermost = open[nodes[node].row]++ == 0;
    }
}

void call_tree_finish(struct call_tree *tree, size_t row_count) {
    free(tree->slots);
    tree->slots = NULL;
    tree->row_count = row_count;
    struct call_node *nodes = tree->nodes.items;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        nodes[node].self_ns = nodes[node].total_ns;
        if (nodes[node].parent)
            nodes[nodes[node].parent].self_ns -= nodes[node].total_ns;
        else
            nodes[0].total_ns += nodes[node].total_ns;
    }
    link_children(tree);
    mark_outermost(tree);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, size_t *depth) {
    const struct call_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; node = nodes[node].parent)
        --*depth;
    return nodes[node].next_sibling;
}

void call_tree_free(struct call_tree *tree) {
    free(tree->nodes.items);
    free(tree->slots);
}
