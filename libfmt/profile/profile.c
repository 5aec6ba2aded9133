#include "libfmt/profile/profile.h"

#include "libfmt/profile/histogram.h"

struct open_call {
    uint32_t node, row;
    uint64_t start_ns; // on the work clock
    uint64_t from_ns;  // true time; kept only for outermost calls and detailed profiles
    // 0 for a new call; else UNCOUNTED, or 1 more than it ran before it was suspended.
    uint64_t earlier_ns;
};

// The call began elsewhere: before a fork, a start, or a loss.
#define UNCOUNTED UINT64_MAX

// Zeroed, they are those of no call.
struct extremes {
    uint64_t max_ns, inverted_min_ns;
};

struct details {
    uint64_t uncounted_ns;
    struct histogram *histogram;
    uint64_t slowest_from_ns, slowest_to_ns;
    uint32_t slowest_thread;
};

struct suspended_call {
    struct open_call call;
    uint64_t to_ns;
    uint32_t thread, next_free;
};

struct builder {
    struct profile *profile;
    struct messages *messages;
    const uint32_t *row_of;
    bool detailed;
    struct extremes *extremes;
    struct details *details;
    ARRAY(struct open_call) stack; // the root, then the open calls
    ARRAY(struct suspended_call) suspended;
    struct index_map suspended_by_key;
    uint32_t first_free;
};

static inline void note_extremes(struct extremes *extremes, uint64_t ns) {
    if (__builtin_expect(ns > extremes->max_ns, 0))
        extremes->max_ns = ns;
    if (__builtin_expect(~ns > extremes->inverted_min_ns, 0))
        extremes->inverted_min_ns = ~ns;
}

static void note_call(struct builder *builder, const struct open_call *call, uint64_t ns,
                      uint64_t to_ns, uint32_t thread) {
    struct details *details = &builder->details[call->row];
    if (builder->detailed) {
        if (!details->histogram || ns > builder->extremes[call->row].max_ns) {
            details->slowest_from_ns = call->from_ns;
            details->slowest_to_ns = to_ns;
            details->slowest_thread = thread;
        }
        details->histogram = details->histogram ?: allocate_zeroed(1, sizeof *details->histogram);
        histogram_add(details->histogram, ns);
    }
    note_extremes(&builder->extremes[call->row], ns);
}

// A coroutine may go on in another thread of its process; odd keys, of spans and pauses, may not.
static uint32_t key_scope(const struct builder *builder, uint32_t thread, uint64_t key) {
    return key % 2 ? thread : builder->profile->trace->dump.threads.items[thread].process;
}

static void note_suspended(struct builder *builder, struct suspended_call held) {
    if (held.call.earlier_ns)
        note_call(builder, &held.call, held.call.earlier_ns - 1, held.to_ns, held.thread);
}

// Takes out the call that is held under the key. Its `earlier_ns` is 0 if there is none.
static struct suspended_call release(struct builder *builder, uint32_t thread, uint64_t key) {
    uint32_t scope = key_scope(builder, thread, key);
    uint32_t index = index_map_get(&builder->suspended_by_key, scope, key);
    if (index == NO_INDEX)
        return (struct suspended_call){0};
    struct suspended_call held = builder->suspended.items[index];
    builder->suspended.items[index] = (struct suspended_call){.next_free = builder->first_free};
    builder->first_free = index;
    index_map_remove(&builder->suspended_by_key, scope, key);
    return held;
}

static void hold(struct builder *builder, struct suspended_call held, uint64_t key) {
    uint32_t index = builder->first_free;
    if (index == NO_INDEX) {
        index = (uint32_t)builder->suspended.count;
        ARRAY_PUSH(builder->suspended, held);
    } else {
        builder->first_free = builder->suspended.items[index].next_free;
        builder->suspended.items[index] = held;
    }
    index_map_add(&builder->suspended_by_key, key_scope(builder, held.thread, key), key, index);
}

static void resume(struct builder *builder, struct open_call *call, uint32_t thread, uint64_t key) {
    struct suspended_call held = release(builder, thread, key);
    if (held.call.earlier_ns && held.call.row == call->row) {
        call->earlier_ns = held.call.earlier_ns;
        call->from_ns = held.call.from_ns;
    } else {
        call->earlier_ns = UNCOUNTED;
        note_suspended(builder, held);
    }
}

static bool enter(struct builder *builder, const struct batch *batch, size_t i) {
    struct call_tree *tree = &builder->profile->tree;
    struct open_call call = {.row = builder->row_of[event_function(batch->events[i])],
                             .start_ns = batch->work_ns[i],
                             .from_ns = batch->time_ns[i]};
    if (!(call.node = call_tree_child(tree, ARRAY_LAST(builder->stack).node, call.row)))
        return fail(builder->messages,
                    "the call tree has more than %d nodes, which is the limit; "
                    "narrow it with --focus, --exclude, --hide or --time",
                    MAX_TREE_NODES);
    if (builder->stack.count == 1)
        builder->profile->subtracted_ns -= batch->time_ns[i] - batch->work_ns[i];
    if (event_kind(batch->events[i]) == EVENT_RESUME)
        resume(builder, &call, batch->thread, batch->extra[i]);
    else
        tree->nodes.items[call.node].calls++;
    ARRAY_PUSH(builder->stack, call);
    return true;
}

static void leave(struct builder *builder, const struct batch *batch, size_t i) {
    struct open_call call = builder->stack.items[--builder->stack.count];
    uint64_t ns = batch->work_ns[i] - call.start_ns;
    builder->profile->tree.nodes.items[call.node].total_ns += ns;
    if (builder->stack.count == 1)
        builder->profile->subtracted_ns += batch->time_ns[i] - batch->work_ns[i];
    uint64_t key = event_kind(batch->events[i]) == EVENT_SUSPEND ? batch->extra[i] : 0;
    if (key) // a call that is still held under it has ended unseen
        note_suspended(builder, release(builder, batch->thread, key));
    if (call.earlier_ns == UNCOUNTED) {
        builder->details[call.row].uncounted_ns += ns;
        return;
    }
    call.earlier_ns = (call.earlier_ns ?: 1) + ns;
    struct suspended_call held = {call, batch->time_ns[i], batch->thread, 0};
    if (key)
        hold(builder, held, key);
    else
        note_suspended(builder, held);
}

// The inner loop: what `enter` and `leave` do for a plain call on a known path, in registers.
// Returns the index of the first event that is something else.
static __attribute__((noinline)) size_t take_plain_calls(struct builder *builder,
                                                         const struct batch *batch, size_t i) {
    const struct call_tree *tree = &builder->profile->tree;
    struct call_node *nodes = tree->nodes.items;
    struct child_slot *slots = tree->slots;
    struct extremes *extremes = builder->extremes;
    const uint32_t *events = batch->events, *row_of = builder->row_of;
    const uint64_t *work_ns = batch->work_ns;
    const size_t count = batch->count;
    const int shift = tree->shift;
    struct open_call *top = &ARRAY_LAST(builder->stack), *outermost = builder->stack.items + 1;
    if (top < outermost)
        return i;
    // Programs repeat themselves, so a guess saves most look-ups, and their cache misses.
    uint32_t *guess = &nodes[top->node].first_child;
    for (; i < count; i++) {
        uint32_t event = events[i];
        if (event < event_of(EVENT_EXIT, 0)) {
            uint32_t row = row_of[event], node = *guess;
            if (nodes[node].row != row &&
                !(*guess = node = call_tree_slot(slots, shift, child_key(top->node, row))->node))
                break;
            nodes[node].calls++;
            guess = &nodes[node].first_child;
            top++;
            top->node = node;
            top->row = row;
            top->start_ns = work_ns[i];
            top->earlier_ns = 0;
        } else if (event == event_of(EVENT_EXIT, 0) && !top->earlier_ns && top > outermost) {
            uint64_t ns = work_ns[i] - top->start_ns;
            nodes[top->node].total_ns += ns;
            guess = &nodes[top->node].next_sibling;
            note_extremes(&extremes[top->row], ns);
            top--;
        } else {
            break;
        }
    }
    builder->stack.count = (size_t)(top - builder->stack.items) + 1;
    return i;
}

static bool take_batch(void *context, const struct batch *batch) {
    struct builder *builder = context;
    ARRAY_RESERVE(builder->stack, builder->stack.count + batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        if (!builder->detailed && (i = take_plain_calls(builder, batch, i)) == batch->count)
            break;
        if (event_leaves(batch->events[i]))
            leave(builder, batch, i);
        else if (event_enters(batch->events[i]) && !enter(builder, batch, i))
            return false;
    }
    return true;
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
        figures->intervals += node->calls;
        if (node->parent)
            profile->figures.items[profile->figures_of[nodes[node->parent].row]].intervals +=
                node->calls;
        profile->calls += node->calls;
    }
    profile->total_ns = nodes[0].total_ns;
}

static void finish_row(const struct builder *builder, struct row_figures *figures) {
    static const unsigned percents[PERCENTILES] = {50, 90, 99};
    const struct details *details = &builder->details[figures->row];
    figures->avg_ns =
        figures->calls ? (figures->avg_ns - details->uncounted_ns) / figures->calls : 0;
    figures->min_ns = figures->calls ? ~builder->extremes[figures->row].inverted_min_ns : 0;
    figures->max_ns = builder->extremes[figures->row].max_ns;
    if (!details->histogram)
        return;
    for (size_t i = 0; i < PERCENTILES; i++) {
        uint64_t ns = histogram_percentile(details->histogram, percents[i]);
        figures->percentile_ns[i] = MAXIMUM(figures->min_ns, MINIMUM(ns, figures->max_ns));
    }
    figures->slowest_from_ns = details->slowest_from_ns;
    figures->slowest_to_ns = details->slowest_to_ns;
    figures->slowest_thread = details->slowest_thread;
    histogram_free(details->histogram);
    free(details->histogram);
}

bool profile_build(struct profile *profile, const struct trace *trace,
                   const struct selection *selection, struct profile_options options,
                   struct read_log *log) {
    const struct rows *rows = options.rows;
    size_t row_count = rows->list.count;
    *profile =
        (struct profile){.trace = trace,
                         .selection = selection,
                         .rows = rows,
                         .figures_of = allocate_zeroed(row_count, sizeof *profile->figures_of)};
    call_tree_init(&profile->tree);
    AUTO_FREE struct extremes *extremes = allocate_zeroed(row_count, sizeof *extremes);
    AUTO_FREE struct details *details = allocate_zeroed(row_count, sizeof *details);
    struct builder builder = {.profile = profile,
                              .messages = log->messages,
                              .row_of = rows->row_of,
                              .detailed = options.is_detailed,
                              .extremes = extremes,
                              .details = details,
                              .first_free = NO_INDEX};
    ARRAY_PUSH(builder.stack, (struct open_call){0});
    bool built = selection_read(trace, selection, log, take_batch, &builder);
    ARRAY_EACH(held, builder.suspended) // never resumed
        note_suspended(&builder, *held);
    if (built)
        call_tree_finish(&profile->tree, row_count);
    sum_nodes(profile);
    ARRAY_EACH(figures, profile->figures)
        finish_row(&builder, figures);
    free(builder.stack.items);
    free(builder.suspended.items);
    index_map_free(&builder.suspended_by_key);
    return built;
}

void profile_free(struct profile *profile) {
    call_tree_free(&profile->tree);
    free(profile->figures.items);
    free(profile->figures_of);
}
