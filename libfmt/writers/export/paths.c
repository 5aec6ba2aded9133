#include "libfmt/writers/export/paths.h"

enum { KEPT_LEVELS = MAX_PATH_DEPTH - 2 };

struct walk {
    path_visitor *visit;
    void *context;
    struct path_step *deep; // for each row, its sums beneath the last level
    index_array deep_rows;  // those that have any
};

static bool visit_deep_rows(struct walk *walk) {
    bool goes_on = !walk->deep_rows.count ||
                   walk->visit(walk->context,
                               &(struct path_step){.depth = KEPT_LEVELS + 1, .row = DEEPER_ROW});
    ARRAY_EACH(row, walk->deep_rows) {
        goes_on = goes_on && walk->visit(walk->context, &walk->deep[*row]);
        walk->deep[*row] = (struct path_step){0};
    }
    walk->deep_rows.count = 0;
    return goes_on;
}

static void add_deep_node(struct walk *walk, const struct call_node *node) {
    struct path_step *sum = &walk->deep[node->row];
    if (!sum->depth)
        ARRAY_PUSH(walk->deep_rows, node->row);
    *sum = (struct path_step){MAX_PATH_DEPTH, node->row, sum->self_ns + node->self_ns,
                              sum->calls + node->calls};
}

void paths_walk(const struct profile *profile, path_visitor *visit, void *context,
                struct messages *messages) {
    AUTO_FREE struct path_step *deep = allocate_zeroed(profile->rows->list.count, sizeof *deep);
    struct walk walk = {.visit = visit, .context = context, .deep = deep};
    size_t depth = 0, deepest = 0;
    bool goes_on = true;
    for (uint32_t id = 0; goes_on && (id = call_tree_next(&profile->tree, id, true, &depth));) {
        const struct call_node *node = &profile->tree.nodes.items[id];
        deepest = MAXIMUM(deepest, depth);
        if (depth > KEPT_LEVELS)
            add_deep_node(&walk, node);
        else
            goes_on =
                visit_deep_rows(&walk) &&
                visit(context, &(struct path_step){depth, node->row, node->self_ns, node->calls});
    }
    visit_deep_rows(&walk);
    free(walk.deep_rows.items);
    if (deepest > KEPT_LEVELS)
        warn_user(messages,
                  "stacks are up to %zu deep; below %d, " DEEPER_NAME " stands for the callers",
                  deepest, KEPT_LEVELS);
}
