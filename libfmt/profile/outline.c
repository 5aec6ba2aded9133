#include "libfmt/profile/outline.h"

#include "libraw/base/heap.h"

// By default any branch is shown on the first screen, and only larger ones after that.
enum { FIRST_LINES = 40, MAX_LINES = 80 };
#define LATER_PERCENT 0.1
#define ALWAYS_PERCENT 0.5 // with a depth limit, such a branch is shown even after MAX_LINES

// Mutual recursion that is shallower than this is clearer when it is spelled out.
enum { DEEP_CYCLE = 16 };

struct builder {
    outline *branches;
    const struct call_tree *tree;
    const struct call_node *nodes;
    const struct outline_options *options;
    uint32_t *callers; // for each node, the ancestor that bottom-up goes on to
    bool *is_in_cycle; // for each row, whether the branch at hand folds it
    ARRAY(struct share) found;
    min_heap waiting;
    size_t lines;
};

static struct share share_of(const struct call_node *nodes, uint32_t node) {
    return (struct share){node,
                          nodes[node].row,
                          nodes[node].total_ns,
                          nodes[node].self_ns,
                          nodes[node].calls,
                          nodes[node].estimates};
}

static bool is_in_cycle(const struct builder *builder, uint32_t node) {
    return builder->is_in_cycle[builder->nodes[node].row];
}

// Adds the nodes of the cycle to the branch's shares, and finds the other callees of them all.
// Returns the number of levels.
static size_t find_callees(struct builder *builder, struct branch *branch) {
    const struct call_node *nodes = builder->nodes;
    size_t level_end = branch->shares.count, levels = 1;
    for (size_t i = 0; i < branch->shares.count; i++) {
        if (i == level_end) {
            level_end = branch->shares.count;
            levels++;
        }
        for (uint32_t child = nodes[branch->shares.items[i].node].first_child; child;
             child = nodes[child].next_sibling) {
            if (is_in_cycle(builder, child))
                ARRAY_PUSH(branch->shares, share_of(nodes, child));
            else
                ARRAY_PUSH(builder->found, share_of(nodes, child));
        }
    }
    return levels;
}

static void add_caller(struct builder *builder, struct share share, uint32_t caller) {
    share.node = caller;
    share.row = builder->nodes[caller].row;
    if (caller)
        ARRAY_PUSH(builder->found, share);
}

// Finds who entered the cycle. Returns the most levels that lie between.
static size_t find_callers_of_cycle(struct builder *builder, const struct branch *branch) {
    struct ascent {
        uint32_t caller, levels;
    };
    AUTO_FREE struct ascent *ascents = allocate_zeroed(builder->tree->nodes.count, sizeof *ascents);
    for (uint32_t node = 1; node < builder->tree->nodes.count; node++) {
        uint32_t parent = builder->nodes[node].parent;
        ascents[node] = is_in_cycle(builder, parent) ? ascents[parent] : (struct ascent){parent, 0};
        ascents[node].levels++;
    }
    size_t levels = 0;
    ARRAY_EACH(share, branch->shares) {
        add_caller(builder, *share, ascents[share->node].caller);
        levels = MAXIMUM(levels, ascents[share->node].levels);
    }
    return levels;
}

// Marks the branch's row, and those above it as far as `first`.
static void mark_cycle(struct builder *builder, const struct branch *branch,
                       const struct branch *first, bool is_member) {
    for (;; branch = &builder->branches->items[branch->parent]) {
        builder->is_in_cycle[branch->row] = is_member;
        if (branch == first)
            return;
    }
}

static bool cycle_is_deep(struct builder *builder, struct branch *branch) {
    if (!builder->options->callers) {
        size_t share_count = branch->shares.count, levels = find_callees(builder, branch);
        branch->shares.count = share_count;
        builder->found.count = 0;
        return levels >= DEEP_CYCLE;
    }
    ARRAY_EACH(share, branch->shares) {
        size_t levels = 0;
        for (uint32_t node = share->node; is_in_cycle(builder, node);
             node = builder->nodes[node].parent)
            if (++levels >= DEEP_CYCLE)
                return true;
    }
    return false;
}

// If the branch begins another round of deep mutual recursion, returns where the last one began.
// Otherwise returns the branch itself.
static const struct branch *start_of_cycle(struct builder *builder, struct branch *branch) {
    const struct branch *branches = builder->branches->items, *first = branches + branch->parent;
    while (first != branches && first->row != branch->row)
        first = branches + first->parent;
    if (first == branches)
        return branch;
    mark_cycle(builder, branch, first, true);
    bool is_deep = cycle_is_deep(builder, branch);
    mark_cycle(builder, branch, first, false);
    return is_deep ? first : branch;
}

// Finds the shares of the branch's children, and folds recursion into the branch itself.
static void find_children(struct builder *builder, struct branch *branch) {
    bool folds = branch->depth && !builder->options->max_depth;
    const struct branch *first = folds ? start_of_cycle(builder, branch) : branch;
    mark_cycle(builder, branch, first, folds);
    size_t own_shares = branch->shares.count, levels = 1;
    if (!builder->options->callers)
        levels = find_callees(builder, branch);
    else if (first != branch)
        levels = find_callers_of_cycle(builder, branch);
    else
        ARRAY_EACH(share, branch->shares)
            add_caller(builder, *share, builder->callers[share->node]);
    for (size_t row = 0; first != branch && row < builder->tree->row_count; row++)
        branch->partners += builder->is_in_cycle[row] && row != branch->row;
    mark_cycle(builder, branch, first, false);

    branch->recursion = levels > 1 ? levels : 0;
    for (size_t i = own_shares; i < branch->shares.count; i++) {
        branch->self_ns += branch->shares.items[i].self_ns;
        branch->calls += branch->shares.items[i].calls;
        branch->estimates |= branch->shares.items[i].estimates;
    }
}

static void find_origins(struct builder *builder, const bool *focused) {
    builder->callers = allocate_zeroed(builder->tree->nodes.count, sizeof *builder->callers);
    for (uint32_t node = 1; node < builder->tree->nodes.count; node++) {
        struct share share = share_of(builder->nodes, node);
        uint32_t parent = builder->nodes[node].parent;
        bool is_recursive = builder->nodes[parent].row == share.row && !builder->options->max_depth;
        builder->callers[node] = is_recursive ? builder->callers[parent] : parent;
        if (!focused)
            share.total_ns = share.self_ns;
        else if (!builder->nodes[node].is_outermost)
            share.total_ns = 0;
        if (!focused && share.estimates)
            share.estimates =
                share.estimates & ESTIMATED_SELF ? ESTIMATED_SELF | ESTIMATED_TOTAL : 0;
        if (!focused || focused[share.row])
            ARRAY_PUSH(builder->found, share);
    }
}

static int by_row(const void *a, const void *b) {
    return COMPARE(((const struct share *)a)->row, ((const struct share *)b)->row);
}

static int heaviest_first(const void *first, const void *second) {
    const struct branch *a = first, *b = second;
    return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->row, b->row);
}

static bool is_default(const struct builder *builder) {
    return builder->options->min_percent < 0;
}

// Makes a child for each row among the shares that were found.
static void add_children(struct builder *builder, uint32_t parent) {
    outline *branches = builder->branches;
    uint32_t first = (uint32_t)branches->count;
    size_t depth = branches->items[parent].depth + 1;
    ARRAY_SORT(builder->found, by_row);
    ARRAY_EACH(share, builder->found) {
        if (branches->count == first || ARRAY_LAST(*branches).row != share->row)
            ARRAY_PUSH(*branches,
                       (struct branch){.row = share->row, .parent = parent, .depth = depth});
        struct branch *child = &ARRAY_LAST(*branches);
        child->total_ns += share->total_ns;
        child->self_ns += share->self_ns;
        child->calls += share->calls;
        child->estimates |= share->estimates;
        ARRAY_PUSH(child->shares, *share);
    }
    builder->found.count = 0;
    uint32_t count = (uint32_t)branches->count - first;
    qsort(branches->items + first, count, sizeof *branches->items, heaviest_first);
    branches->items[parent].first_child = first;
    branches->items[parent].child_count = count;

    // Bottom-up, near callers come first, or one chain back to main would take all the room.
    uint64_t discount = builder->options->callers && is_default(builder) ? depth * depth : 1;
    for (uint32_t child = first; child < first + count; child++)
        heap_push(&builder->waiting, ~(branches->items[child].total_ns / discount), child);
    builder->lines += count > 0;
}

static void show(struct builder *builder, uint32_t index, bool with_children) {
    struct branch *branch = &builder->branches->items[index];
    branch->is_shown = true;
    if (!builder->options->max_depth || branch->depth < builder->options->max_depth)
        find_children(builder, branch);
    free(branch->shares.items);
    branch->shares.items = NULL;
    branch->is_cut = !with_children && builder->found.count;
    if (!with_children)
        builder->found.count = 0;
    add_children(builder, index);
}

// The last of its siblings takes the line that they were folded into.
static bool is_last_child(const struct builder *builder, uint32_t index) {
    const struct branch *parent = &builder->branches->items[builder->branches->items[index].parent];
    return index + 1 == parent->first_child + parent->child_count;
}

static bool is_worth_showing(const struct builder *builder, uint32_t index) {
    const struct branch *branches = builder->branches->items;
    double percent = 100.0 * (double)branches[index].total_ns / (double)(branches[0].total_ns ?: 1);
    if (!is_default(builder))
        return percent >= builder->options->min_percent;
    if (builder->lines < MAX_LINES)
        return builder->lines < FIRST_LINES || percent >= LATER_PERCENT;
    return builder->options->max_depth && percent >= ALWAYS_PERCENT;
}

// "… 1 more" takes as much room as a name.
static void name_lone_siblings(struct builder *builder) {
    for (uint32_t index = 1; index < builder->branches->count; index++) {
        const struct branch *branches = builder->branches->items, *branch = &branches[index];
        bool is_first_folded =
            !branch->is_shown &&
            (index == branches[branch->parent].first_child || branch[-1].is_shown);
        if (is_first_folded && is_last_child(builder, index))
            show(builder, index, false);
    }
}

void outline_build(outline *branches, const struct profile *profile,
                   const struct outline_options *options, const bool *focused) {
    AUTO_FREE bool *in_cycle = allocate_zeroed(profile->tree.row_count, sizeof *in_cycle);
    struct builder builder = {.branches = branches,
                              .tree = &profile->tree,
                              .nodes = profile->tree.nodes.items,
                              .options = options,
                              .is_in_cycle = in_cycle};
    struct branch root = {0};
    if (options->callers)
        find_origins(&builder, focused);
    else
        ARRAY_PUSH(root.shares, share_of(builder.nodes, 0));
    ARRAY_PUSH(*branches, root);
    show(&builder, 0, true);
    for (size_t child = 1; child < branches->count; child++)
        branches->items[0].total_ns += branches->items[child].total_ns;

    while (builder.waiting.count) {
        uint32_t index = heap_pop(&builder.waiting).index;
        if (is_worth_showing(&builder, index)) {
            builder.lines += !is_last_child(&builder, index);
            show(&builder, index, true);
        }
    }
    if (is_default(&builder))
        name_lone_siblings(&builder);
    free(builder.callers);
    free(builder.found.items);
    free(builder.waiting.items);
}

void outline_free(outline *branches) {
    ARRAY_EACH(branch, *branches)
        free(branch->shares.items);
    free(branches->items);
}
