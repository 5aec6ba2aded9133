#include "cli/browse/model/focus.h"

#include "libfmt/query/sampled.h"

struct row_sums {
    struct row_figures figures;
    uint64_t all_calls_ns; // recursive ones too
    bool is_inside, is_outside;
};

// A node is inside once the way to it has passed every row of the path, in order.
static void find_inside(struct focus *focus) {
    const struct call_tree *tree = &focus->scope->profile.tree;
    const struct call_node *nodes = tree->nodes.items;
    const index_array *path = &focus->path;
    AUTO_FREE uint32_t *passed = allocate_zeroed(tree->nodes.count, sizeof *passed);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        uint32_t count = passed[nodes[node].parent];
        count += count < path->count && nodes[node].row == path->items[count];
        passed[node] = count;
        focus->is_inside[node] = count == path->count;
        if (focus->is_inside[node] && !focus->is_inside[nodes[node].parent])
            ARRAY_PUSH(focus->roots, node);
    }
}

static void sum_nodes(struct focus *focus, struct row_sums *sums) {
    const struct call_tree *tree = &focus->scope->profile.tree;
    for (uint32_t index = 1; index < tree->nodes.count; index++) {
        const struct call_node *node = &tree->nodes.items[index];
        struct row_sums *sum = &sums[node->row];
        sum->is_outside |= !focus->is_inside[index];
        if (!focus->is_inside[index])
            continue;
        sum->is_inside = true;
        sum->all_calls_ns += node->total_ns;
        sum->figures.calls += node->calls;
        sum->figures.self_ns += node->self_ns;
        sum->figures.total_ns += focus_is_outermost(focus, index) ? node->total_ns : 0;
        sum->figures.estimates |= node->estimates;
        uint64_t calls = is_wait(node->row) ? 0 : node->calls;
        focus->totals.calls += calls;
        sum->figures.intervals += calls;
        if (focus->is_inside[node->parent])
            sums[tree->nodes.items[node->parent].row].figures.intervals += calls;
        else
            focus->totals.total_ns += node->total_ns;
    }
}

static void narrow_line(struct focused_line *narrowed, const struct row_sums *sum,
                        const struct row_figures *whole) {
    const struct row_figures *figures = &sum->figures;
    uint64_t *values = narrowed->line.values;
    // A call that began before the recording adds to the nodes' time, but not to the average.
    narrowed->knows_average = figures->calls && !whole->uncounted_ns;
    narrowed->knows_lengths = false;
    for (enum column column = COLUMN_AVG; column <= COLUMN_P99; column++)
        values[column] = 0;
    values[COLUMN_AVG] = narrowed->knows_average ? sum->all_calls_ns / figures->calls : 0;
    values[COLUMN_SELF] = values[COLUMN_SELF_PERCENT] = figures->self_ns;
    values[COLUMN_TOTAL] = values[COLUMN_TOTAL_PERCENT] = figures->total_ns;
    values[COLUMN_CALLS] = figures->calls;
    narrowed->line.estimates = figures->estimates;
}

static void add_lines(struct focus *focus, const struct row_sums *sums) {
    const struct profile *profile = &focus->scope->profile;
    for (size_t i = 0; i < profile->figures.count; i++) {
        uint32_t row = profile->figures.items[i].row;
        if (!sums[row].is_inside)
            continue;
        struct focused_line line = {focus->scope->ranking.lines.items[i], row, true, true};
        line.line.is_unresolved =
            row_is_unresolved(&profile->trace->dump.clock, &sums[row].figures);
        if (sums[row].is_outside)
            narrow_line(&line, &sums[row], &profile->figures.items[i]);
        ARRAY_PUSH(focus->lines, line);
    }
}

struct focus *focus_new(const struct scope *scope, const uint32_t *path, size_t length) {
    const struct call_tree *tree = &scope->profile.tree;
    struct focus *focus = allocate_zeroed(1, sizeof *focus);
    focus->scope = scope;
    focus->totals = (struct ranking){.trace = scope->profile.trace, .selection = &scope->selection};
    for (size_t i = 0; i < length; i++)
        ARRAY_PUSH(focus->path, path[i]);
    focus->is_inside = allocate_zeroed(tree->nodes.count, sizeof *focus->is_inside);
    find_inside(focus);
    AUTO_FREE struct row_sums *sums = allocate_zeroed(tree->row_count, sizeof *sums);
    sum_nodes(focus, sums);
    add_lines(focus, sums);
    return focus;
}

void focus_free(struct focus *focus) {
    free(focus->path.items);
    free(focus->is_inside);
    free(focus->roots.items);
    free(focus->lines.items);
    free(focus);
}

uint32_t focus_heaviest_node(const struct focus *focus, uint32_t row) {
    const struct call_tree *tree = &focus->scope->profile.tree;
    const struct call_node *nodes = tree->nodes.items;
    uint32_t heaviest = 0;
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        if (nodes[node].row == row && focus->is_inside[node] &&
            (!heaviest || nodes[node].total_ns > nodes[heaviest].total_ns))
            heaviest = node;
    return heaviest;
}

bool focused_line_knows(const struct focused_line *line, enum column column) {
    if (column == COLUMN_AVG)
        return line->knows_average;
    return column_specs[column].type != TYPE_CALL_TIME || line->knows_lengths;
}
