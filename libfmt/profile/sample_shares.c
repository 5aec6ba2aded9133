#include "libfmt/profile/sample_shares.h"

#include <math.h>

#include "libfmt/query/sampled.h"

// What is left to divide in a node. Each share is taken from the rest, so that rounding loses
// nothing.
struct pot {
    uint64_t self_ns, weight_ns;
    uint64_t dropped_ns;
};

void sample_sums_add(struct sample_sums *sums, uint32_t node, uint32_t row, uint64_t weight_ns) {
    uint32_t index = index_map_add(&sums->indices, node, row, (uint32_t)sums->list.count);
    if (index == sums->list.count)
        ARRAY_PUSH(sums->list, (struct sample_sum){node, row, 0});
    sums->list.items[index].weight_ns += weight_ns;
}

// Chance makes a node's samples fall short of its time by about their square root. Time far beyond
// that has another cause, such as hooks that cost more than was subtracted, and stays the node's
// own.
static uint64_t shareable_ns(const struct pot *pot, uint64_t period_ns) {
    double count = (double)pot->weight_ns / (double)period_ns;
    double most_ns = (count + 2 * sqrt(count) + 1) * (double)period_ns;
    return most_ns < (double)pot->self_ns ? (uint64_t)most_ns : pot->self_ns;
}

static uint64_t take_share(struct pot *pot, uint64_t weight_ns) {
    uint64_t share_ns =
        weight_ns >= pot->weight_ns
            ? pot->self_ns
            : (uint64_t)((unsigned __int128)pot->self_ns * weight_ns / pot->weight_ns);
    pot->self_ns -= share_ns;
    pot->weight_ns -= weight_ns;
    return share_ns;
}

static int by_node_and_row(const void *first, const void *second) {
    const struct sample_sum *a = first, *b = second;
    return COMPARE(a->node, b->node) ?: COMPARE(a->row, b->row);
}

static bool give_share(struct call_tree *tree, struct pot *pot, const struct sample_sum *sum) {
    if (sum->row == SAMPLE_OF_HIDDEN_WAIT)
        return true;
    uint64_t share_ns = sum->node ? take_share(pot, sum->weight_ns) : sum->weight_ns;
    if (!share_ns || sum->row == SAMPLE_OF_OWN_CODE || sum->row == tree->nodes.items[sum->node].row)
        return true;
    tree->nodes.items[sum->node].estimates |= ESTIMATED_SELF;
    if (sum->row == SAMPLE_OF_DROPPED_CODE) {
        pot->dropped_ns = share_ns;
        return true;
    }
    uint32_t child = call_tree_child(tree, sum->node, sum->row);
    if (child) {
        struct call_node *node = &tree->nodes.items[child];
        node->total_ns += share_ns;
        node->estimates = ESTIMATED_SELF | ESTIMATED_TOTAL;
    }
    return child != 0;
}

bool sample_sums_share_out(const struct sample_sums *sums, struct call_tree *tree,
                           uint64_t period_ns, uint64_t *dropped_ns) {
    size_t sum_count = sums->list.count, node_count = tree->nodes.count;
    if (!sum_count)
        return true;
    // In a fixed order, so that rounding does not depend on how the reading was divided.
    AUTO_FREE struct sample_sum *sorted = allocate_zeroed(sum_count, sizeof *sorted);
    memcpy(sorted, sums->list.items, sum_count * sizeof *sorted);
    qsort(sorted, sum_count, sizeof *sorted, by_node_and_row);
    AUTO_FREE struct pot *pots = allocate_zeroed(node_count, sizeof *pots);
    for (size_t i = 1; i < node_count; i++) {
        pots[i].self_ns += tree->nodes.items[i].total_ns;
        pots[tree->nodes.items[i].parent].self_ns -= tree->nodes.items[i].total_ns;
    }
    for (size_t i = 0; i < sum_count; i++) {
        struct pot *pot = &pots[sorted[i].node];
        if (sorted[i].row == SAMPLE_OF_HIDDEN_WAIT)
            pot->self_ns -= MINIMUM(pot->self_ns, sorted[i].weight_ns);
        else
            pot->weight_ns += sorted[i].weight_ns;
    }
    for (size_t i = 1; i < node_count; i++)
        pots[i].self_ns = shareable_ns(&pots[i], period_ns);
    for (size_t i = 0; i < sum_count; i++)
        if (!give_share(tree, &pots[sorted[i].node], &sorted[i]))
            return false;
    for (size_t i = node_count; --i;) {
        struct call_node *node = &tree->nodes.items[i];
        node->total_ns -= pots[i].dropped_ns;
        if (pots[i].dropped_ns)
            node->estimates |= ESTIMATED_TOTAL;
        pots[node->parent].dropped_ns += pots[i].dropped_ns;
    }
    *dropped_ns += pots[0].dropped_ns;
    return true;
}

uint64_t *sample_sums_waiting(const struct sample_sums *sums, const struct call_tree *tree) {
    uint64_t *waiting_ns = allocate_zeroed(tree->nodes.count, sizeof *waiting_ns);
    ARRAY_EACH(sum, sums->list)
        if (sum->row == SAMPLE_OF_HIDDEN_WAIT)
            waiting_ns[sum->node] = sum->weight_ns;
    for (size_t i = tree->nodes.count; --i;) {
        const struct call_node *node = &tree->nodes.items[i];
        waiting_ns[i] =
            is_wait(node->row) ? node->total_ns : MINIMUM(waiting_ns[i], node->total_ns);
        waiting_ns[node->parent] += waiting_ns[i];
    }
    return waiting_ns;
}

void sample_sums_free(struct sample_sums *sums) {
    free(sums->list.items);
    index_map_free(&sums->indices);
}
