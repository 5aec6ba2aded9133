#include "libfmt/profile/outline.h"

#include "libraw/base/heap.h"

enum { DEFAULT_BRANCHES = 60 };
#define DEFAULT_PERCENT 0.5 // with a depth limit, once the default branches are used up

struct builder {
    outline *branches;
    const struct call_node *nodes;
    const struct outline_options *options;
    uint32_t *callers; // for each node, the ancestor that bottom-up goes on to
    ARRAY(struct share) found;
    min_heap waiting;
};

static struct share share_of(const struct call_node *nodes, uint32_t node) {
    return (struct share){node, nodes[node].row, nodes[node].total_ns, nodes[node].self_ns,
                          nodes[node].calls};
}

static void find_callees(struct builder *builder, struct branch *branch) {
    const struct call_node *nodes = builder->nodes;
    size_t level_end = branch->shares.count, levels = 1;
    for (size_t i = 0; i < branch->shares.count; i++) {
        if (i == level_end) {
            level_end = branch->shares.count;
            branch->recursion = ++levels;
        }
        for (uint32_t child = nodes[branch->shares.items[i].node].first_child; child;
             child = nodes[child].next_sibling) {
            if (nodes[child].row == branch->row && !builder->options->max_depth) {
                ARRAY_PUSH(branch->shares, share_of(nodes, child));
                branch->self_ns += nodes[child].self_ns;
                branch->calls += nodes[child].calls;
            } else {
                ARRAY_PUSH(builder->found, share_of(nodes, child));
            }
        }
    }
}

static void find_callers(struct builder *builder, const struct branch *branch) {
    ARRAY_EACH(share, branch->shares) {
        struct share above = *share;
        above.node = builder->callers[share->node];
        above.row = builder->nodes[above.node].row;
        if (above.node)
            ARRAY_PUSH(builder->found, above);
    }
}

static void find_origins(struct builder *builder, const struct call_tree *tree,
                         const bool *focused) {
    builder->callers = allocate_zeroed(tree->nodes.count, sizeof *builder->callers);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct share share = share_of(builder->nodes, node);
        uint32_t parent = builder->nodes[node].parent;
        bool is_recursive = builder->nodes[parent].row == share.row && !builder->options->max_depth;
        builder->callers[node] = is_recursive ? builder->callers[parent] : parent;
        share.total_ns = !focused                            ? share.self_ns
                         : builder->nodes[node].is_outermost ? share.total_ns
                                                             : 0;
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
        ARRAY_PUSH(child->shares, *share);
    }
    builder->found.count = 0;
    uint32_t count = (uint32_t)branches->count - first;
    qsort(branches->items + first, count, sizeof *branches->items, heaviest_first);
    branches->items[parent].first_child = first;
    branches->items[parent].child_count = count;
    for (uint32_t child = first; child < first + count; child++)
        heap_push(&builder->waiting, ~branches->items[child].total_ns, child);
}

static void show(struct builder *builder, uint32_t index) {
    struct branch *branch = &builder->branches->items[index];
    branch->is_shown = true;
    if (!builder->options->max_depth || branch->depth < builder->options->max_depth) {
        if (builder->options->callers)
            find_callers(builder, branch);
        else
            find_callees(builder, branch);
    }
    free(branch->shares.items);
    branch->shares.items = NULL;
    add_children(builder, index);
}

void outline_build(outline *branches, const struct profile *profile,
                   const struct outline_options *options, const bool *focused) {
    struct builder builder = {
        .branches = branches, .nodes = profile->tree.nodes.items, .options = options};
    struct branch root = {0};
    if (options->callers)
        find_origins(&builder, &profile->tree, focused);
    else
        ARRAY_PUSH(root.shares, share_of(builder.nodes, 0));
    ARRAY_PUSH(*branches, root);
    show(&builder, 0);
    for (uint32_t i = 0; i < branches->items[0].child_count; i++)
        branches->items[0].total_ns += branches->items[branches->items[0].first_child + i].total_ns;

    for (size_t shown = 0; builder.waiting.count; shown++) {
        uint32_t index = heap_pop(&builder.waiting).index;
        double percent = 100.0 * (double)branches->items[index].total_ns /
                         (double)(branches->items[0].total_ns ?: 1);
        if (options->min_percent >= 0
                ? percent < options->min_percent
                : shown >= DEFAULT_BRANCHES && (!options->max_depth || percent < DEFAULT_PERCENT))
            break;
        show(&builder, index);
    }
    free(builder.callers);
    free(builder.found.items);
    free(builder.waiting.items);
}

void outline_free(outline *branches) {
    ARRAY_EACH(branch, *branches)
        free(branch->shares.items);
    free(branches->items);
}
