#include "libfmt/profile/profile.h"

#include "libfmt/profile/builder.h"
#include "libfmt/query/sampled.h"

enum { MIN_TRUSTED_TICKS = 10 };

struct assembly {
    const struct dump *dump;
    struct profile_options options;
    struct profile_builder whole;
    uint64_t dropped_ns;
};

static void *start_portion(void *context, struct portion_ends ends) {
    const struct assembly *assembly = context;
    struct profile_builder *builder = allocate_zeroed(1, sizeof *builder);
    builder_init(builder, assembly->dump, assembly->options, ends);
    return builder;
}

static void discard_portion(void *builder) {
    builder_free(builder);
    free(builder);
}

static void merge_portion(void *context, void *builder, uint64_t dropped_ns) {
    struct assembly *assembly = context;
    builder_merge(&assembly->whole, builder);
    assembly->dropped_ns += dropped_ns;
    discard_portion(builder);
}

// Leaves the sum of all durations in avg_ns.
static void sum_nodes(struct profile *profile) {
    const struct call_node *nodes = profile->tree.nodes.items;
    for (const struct call_node *node = nodes + 1; node < nodes + profile->tree.nodes.count;
         node++) {
        uint32_t *index = &profile->figures_of[node->row];
        if (*index >= profile->figures.count || profile->figures.items[*index].row != node->row) {
            *index = (uint32_t)profile->figures.count;
            ARRAY_PUSH(profile->figures, (struct row_figures){.row = node->row});
        }
        struct row_figures *figures = &profile->figures.items[*index];
        figures->calls += node->calls;
        figures->self_ns += node->self_ns;
        figures->total_ns += node->is_outermost ? node->total_ns : 0;
        figures->avg_ns += node->total_ns;
        figures->estimates |= node->estimates;
        if (is_wait(node->row))
            continue;
        figures->intervals += node->calls;
        if (node->parent)
            profile->figures.items[profile->figures_of[nodes[node->parent].row]].intervals +=
                node->calls;
        profile->calls += node->calls;
    }
    profile->total_ns = nodes[0].total_ns;
}

static void sum_cpu(struct profile *profile, const struct sample_sums *samples) {
    AUTO_FREE uint64_t *waiting_ns = sample_sums_waiting(samples, &profile->tree);
    for (size_t i = 1; i < profile->tree.nodes.count; i++) {
        const struct call_node *node = &profile->tree.nodes.items[i];
        if (node->is_outermost)
            profile->figures.items[profile->figures_of[node->row]].cpu_ns +=
                node->total_ns - waiting_ns[i];
    }
    profile->cpu_ns = profile->total_ns - waiting_ns[0];
}

bool row_is_unresolved(const struct clock_summary *clock, const struct row_figures *figures) {
    if (figures->self_ns < (uint64_t)MIN_TRUSTED_TICKS * clock->tick_ns)
        return true;
    return figures->intervals &&
           (figures->self_ns << COST_SHIFT) / figures->intervals < hook_disturbance(clock);
}

static void finish_row(struct row_figures *figures, const struct lengths *lengths,
                       const struct clock_summary *clock) {
    static const unsigned percents[PERCENTILES] = {50, 90, 99};
    const struct extremes *extremes = &lengths->extremes[figures->row];
    figures->uncounted_ns = lengths->uncounted_ns[figures->row];
    uint64_t counted_ns = figures->avg_ns - figures->uncounted_ns;
    figures->avg_ns = figures->calls ? counted_ns / figures->calls : 0;
    figures->min_ns = figures->calls ? ~extremes->inverted_min_ns : 0;
    figures->max_ns = extremes->max_ns;
    figures->is_unresolved = row_is_unresolved(clock, figures);
    const struct length_details *details = lengths->details ? lengths->details[figures->row] : NULL;
    if (!details)
        return;
    figures->avg_ns = details->sum_ns / details->histogram.count;
    for (size_t i = 0; i < PERCENTILES; i++) {
        uint64_t ns = histogram_percentile(&details->histogram, percents[i]);
        figures->percentile_ns[i] = MAXIMUM(figures->min_ns, MINIMUM(ns, figures->max_ns));
    }
    figures->slowest_from_ns = details->slowest.from_ns;
    figures->slowest_to_ns = details->slowest.to_ns;
    figures->slowest_thread = details->slowest.thread;
}

// Takes the tree and the threads out of the builder.
static void finish_profile(struct profile *profile, struct assembly *assembly) {
    struct profile_builder *whole = &assembly->whole;
    suspended_finish(&whole->suspended);
    profile->tree = whole->tree;
    profile->threads = whole->threads;
    whole->tree = (struct call_tree){0};
    whole->threads = (thread_share_array){0};
    call_tree_finish(&profile->tree, profile->rows->list.count);
    profile->figures_of = allocate_zeroed(profile->rows->list.count, sizeof *profile->figures_of);
    sum_nodes(profile);
    profile->knows_cpu = sampled_covers(&profile->trace->dump, profile->selection->threads,
                                        profile->selection->thread_count);
    if (profile->knows_cpu)
        sum_cpu(profile, &whole->samples);
    ARRAY_EACH(figures, profile->figures)
        finish_row(figures, &whole->lengths, &profile->trace->dump.clock);
    profile->dropped_ns = assembly->dropped_ns;
    uint64_t true_ns = 0;
    ARRAY_EACH(share, profile->threads)
        true_ns += share->true_ns;
    profile->subtracted_ns = true_ns - MINIMUM(true_ns, profile->total_ns + assembly->dropped_ns);
}

bool profile_build(struct profile *profile, const struct trace *trace,
                   const struct selection *selection, struct profile_options options,
                   struct read_log *log) {
    *profile = (struct profile){.trace = trace, .selection = selection, .rows = options.rows};
    struct assembly assembly = {.dump = &trace->dump, .options = options};
    builder_init(&assembly.whole, &trace->dump, options, (struct portion_ends){NO_INDEX, NO_INDEX});
    portions_read(trace, selection, log,
                  &(struct portion_job){start_portion, builder_take, merge_portion, discard_portion,
                                        &assembly});
    bool built = !assembly.whole.is_full &&
                 sample_sums_share_out(&assembly.whole.samples, &assembly.whole.tree,
                                       trace->dump.cpu.period_ns, &assembly.dropped_ns);
    if (built)
        finish_profile(profile, &assembly);
    builder_free(&assembly.whole);
    return built || fail(log->messages,
                         "the call tree has more than %d nodes, which is the limit; "
                         "narrow it with --focus, --exclude, --hide or --time",
                         MAX_TREE_NODES);
}

void profile_free(struct profile *profile) {
    call_tree_free(&profile->tree);
    free(profile->figures.items);
    free(profile->figures_of);
    free(profile->threads.items);
}
