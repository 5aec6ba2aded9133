// The call tree: one node for each distinct path of calls.
//
// Nodes live in one array and refer to each other by index. Node 0 is the root, and a parent
// always precedes its children, so nothing here needs recursion.
#pragma once

#include <stdbool.h>

#include "libraw/base/memory.h"

enum { MAX_TREE_NODES = 1 << 25 };

// Which of its times rest on samples.
enum { ESTIMATED_SELF = 1, ESTIMATED_TOTAL = 2 };

struct call_node {
    uint32_t parent, row;
    uint64_t calls, total_ns;
    // While the tree grows, these are guesses: the child that was last entered first, and the
    // sibling that last followed. Afterwards they link the children, heaviest first. 0 for none.
    uint32_t first_child, next_sibling;
    // Set by call_tree_finish:
    uint64_t self_ns;
    bool is_outermost; // no ancestor has the same row
    uint8_t estimates;
};

struct child_slot {
    uint64_t key;
    uint32_t node; // 0 in a free slot
};

struct call_tree {
    ARRAY(struct call_node) nodes;
    struct child_slot *slots;
    int shift;        // 64 less the bits of a slot's index
    size_t row_count; // set by call_tree_finish
};

void call_tree_init(struct call_tree *tree);

static inline uint64_t child_key(uint32_t parent, uint32_t row) {
    return (uint64_t)parent << 32 | row;
}

static inline struct child_slot *call_tree_slot(struct child_slot *slots, int shift, uint64_t key) {
    for (uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);; hash += UINT64_C(1) << shift) {
        struct child_slot *slot = &slots[hash >> shift];
        if (__builtin_expect(slot->key == key, 1) || !slot->node)
            return slot;
    }
}

// Returns the child of `parent` for `row`, adding it if it is new; 0 if the tree is full.
// Adding may move the nodes and the slots.
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t row);

// Adds the calls and times of `from`, whose new paths come last, in their order. Returns, for each
// of its nodes, the node in `into`, or NULL if the tree is full. The caller frees it. `from` is of
// no use afterwards.
uint32_t *call_tree_merge(struct call_tree *into, struct call_tree *from);

// Sums the root, and fills in self times and links. No child can be added afterwards.
void call_tree_finish(struct call_tree *tree, size_t row_count);

// The node after this one, depth first, or 0 after the last. `depth` follows along.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend, size_t *depth);

void call_tree_free(struct call_tree *tree);
