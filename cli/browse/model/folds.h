// The call tree of a focus as it is folded on the screen.
//
// A fold stands for all nodes that have the same path from the focus, and as in `tree` it takes in
// their direct recursion. Its children are worked out when they are first needed, and there is no
// list of the visible lines, so unfolding a million nodes costs no more than a screenful of them.
#pragma once

#include "cli/browse/model/focus.h"

enum fold_order { FOLDS_BY_TOTAL, FOLDS_BY_SELF, FOLDS_BY_CALLS, FOLDS_BY_NAME };

struct fold {
    uint32_t row, parent, depth;
    uint32_t rank;                     // among its siblings, as they are sorted
    uint32_t first_child, child_count; // 0 until the children are worked out
    uint32_t first_node, node_count;   // in `nodes`
    uint32_t recursion;                // how many levels it stands for
    uint64_t total_ns, self_ns, calls;
    uint8_t estimates;
    bool has_children, is_open;
    bool opens_children; // those that are yet to be worked out
};

// Fold 0 is the root. It is never shown, so 0 also stands for "none".
struct folds {
    const struct focus *focus;
    ARRAY(struct fold) list;
    index_array sorted; // a fold's children in order, at the indices that they have in the list
    index_array nodes;
    uint32_t *child_of_row; // all 0, except while children are worked out
    enum fold_order order;
    bool is_reversed;
};

// Opens the heavy folds.
void folds_init(struct folds *folds, const struct focus *focus);
void folds_free(struct folds *folds);

void folds_sort(struct folds *folds, enum fold_order order, bool is_reversed);

// Opens or closes the fold and everything beneath it.
void folds_set_all(struct folds *folds, uint32_t fold, bool is_open);

// The functions below may add to the list: keep indices, not pointers.

// The visible line after or before this one, or 0. The first is after 0, and the last before it.
uint32_t folds_next(struct folds *folds, uint32_t fold);
uint32_t folds_previous(struct folds *folds, uint32_t fold);

// The next or previous fold with one of the marked rows, visible or not. It goes on at the other
// end of the tree, and makes its find visible. Returns 0 if there is none.
uint32_t folds_find(struct folds *folds, uint32_t from, const bool *is_wanted, bool goes_back);

// Makes the fold visible that holds this node of the focus, and returns it.
uint32_t folds_reveal_node(struct folds *folds, uint32_t node);
