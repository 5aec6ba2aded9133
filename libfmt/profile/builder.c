#include "libfmt/profile/builder.h"

void builder_init(struct profile_builder *builder, const struct dump *dump,
                  struct profile_options options, struct portion_ends ends) {
    *builder = (struct profile_builder){.dump = dump,
                                        .row_of = options.rows->row_of,
                                        .ends = ends,
                                        .suspended.lengths = &builder->lengths};
    call_tree_init(&builder->tree);
    lengths_init(&builder->lengths, options.rows->list.count, options.is_detailed);
    ARRAY_PUSH(builder->stack, (struct open_call){0});
}

// Where one portion ends and the next begins, a call is known by its level.
static struct call_key key_of_level(size_t level) {
    return (struct call_key){NO_INDEX, level};
}

// A call that is not new has a key, even if that is none.
static bool enter(struct profile_builder *builder, uint32_t function, const struct call_key *key,
                  uint64_t time_ns, uint64_t work_ns) {
    struct thread_share *share = &ARRAY_LAST(builder->threads);
    uint32_t row = builder->row_of[function];
    struct open_call call = {call_tree_child(&builder->tree, ARRAY_LAST(builder->stack).node, row),
                             work_ns, time_ns};
    builder->is_full = !call.node;
    if (builder->is_full)
        return false;
    if (key) {
        struct call_length start = {row, share->thread, 0, time_ns, time_ns};
        struct partial_call earlier = suspended_resume(&builder->suspended, *key, start);
        ARRAY_PUSH(builder->resumed, (struct resumed_call){builder->stack.count, earlier});
    } else {
        builder->tree.nodes.items[call.node].calls++;
    }
    ARRAY_PUSH(builder->stack, call);
    return true;
}

static void leave(struct profile_builder *builder, struct call_key key, uint64_t time_ns,
                  uint64_t work_ns) {
    struct thread_share *share = &ARRAY_LAST(builder->threads);
    struct open_call open = builder->stack.items[--builder->stack.count];
    builder->tree.nodes.items[open.node].total_ns += work_ns - open.start_ns;
    if (builder->stack.count == 1) {
        share->true_ns += time_ns - open.from_ns;
        share->work_ns += work_ns - open.start_ns;
        share->end_ns = time_ns;
        share->has_calls = true;
    }
    struct partial_call call = {
        {.row = builder->tree.nodes.items[open.node].row, .from_ns = open.from_ns}, ORIGIN_HERE};
    if (builder->resumed.count && ARRAY_LAST(builder->resumed).level == builder->stack.count)
        call = builder->resumed.items[--builder->resumed.count].earlier;
    call_length_extend(&call.length, share->thread, work_ns - open.start_ns, open.from_ns, time_ns);
    suspended_leave(&builder->suspended, key, call);
}

// The inner loop: what `enter` and `leave` do for a plain call on a known path, in registers.
// Returns the index of the first event that is something else.
static inline __attribute__((always_inline)) size_t
take_plain_calls(struct profile_builder *builder, const struct batch *batch, size_t i,
                 bool is_detailed) {
    struct call_node *nodes = builder->tree.nodes.items;
    struct child_slot *slots = builder->tree.slots;
    struct extremes *extremes = builder->lengths.extremes;
    const uint32_t *events = batch->events, *row_of = builder->row_of;
    const uint64_t *work_ns = batch->work_ns;
    const size_t count = batch->count;
    const int shift = builder->tree.shift;
    struct open_call *top = &ARRAY_LAST(builder->stack), *floor = builder->stack.items + 1;
    if (top < floor)
        return i;
    // The exits of the outermost call, and of any that is not new, are left to `leave`.
    if (builder->resumed.count)
        floor = builder->stack.items + ARRAY_LAST(builder->resumed).level;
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
            top->start_ns = work_ns[i];
            if (is_detailed)
                top->from_ns = batch->time_ns[i];
        } else if (event == event_of(EVENT_EXIT, 0) && top > floor) {
            uint64_t ns = work_ns[i] - top->start_ns;
            struct call_node *node = &nodes[top->node];
            node->total_ns += ns;
            guess = &node->next_sibling;
            if (is_detailed)
                lengths_add(&builder->lengths,
                            &(struct call_length){node->row, batch->thread, ns, top->from_ns,
                                                  batch->time_ns[i]});
            else
                extremes_add(&extremes[node->row], ns);
            top--;
        } else if (event_kind(event) != EVENT_NOTHING) {
            break;
        }
    }
    builder->stack.count = (size_t)(top - builder->stack.items) + 1;
    return i;
}

static __attribute__((noinline)) size_t take_plain_events(struct profile_builder *builder,
                                                          const struct batch *batch, size_t i) {
    return builder->lengths.details ? take_plain_calls(builder, batch, i, true)
                                    : take_plain_calls(builder, batch, i, false);
}

// Goes on with the calls that the portion before left open. No work passes within a lead-in.
static bool take_lead_in(struct profile_builder *builder, const struct batch *batch) {
    index_array open = {0};
    for (uint32_t i = 0; i < batch->count; i++) {
        if (event_enters(batch->events[i]))
            ARRAY_PUSH(open, i);
        open.count -= event_leaves(batch->events[i]);
    }
    bool fits = true;
    ARRAY_EACH(entry, open) {
        struct call_key key = key_of_level(builder->stack.count);
        fits = fits && enter(builder, event_function(batch->events[*entry]), &key,
                             batch->time_ns[batch->count - 1], batch->work_ns[*entry]);
    }
    free(open.items);
    return fits;
}

static void take_lead_out(struct profile_builder *builder, const struct batch *batch) {
    while (builder->stack.count > 1)
        leave(builder, key_of_level(builder->stack.count - 1), batch->time_ns[0],
              batch->work_ns[0]);
}

static void take_sample(struct profile_builder *builder, const struct batch *batch, size_t i) {
    sample_sums_add(&builder->samples, ARRAY_LAST(builder->stack).node,
                    builder->row_of[event_function(batch->events[i])], batch->extra[i]);
    if (builder->stack.count == 1) {
        struct thread_share *share = &ARRAY_LAST(builder->threads);
        share->true_ns += batch->extra[i];
        share->work_ns += batch->extra[i];
        share->has_calls = true;
    }
}

static bool take_event(struct profile_builder *builder, const struct batch *batch, size_t i) {
    uint32_t event = batch->events[i];
    struct call_key key = call_key_of_event(builder->dump, batch, i);
    if (event_kind(event) == EVENT_SAMPLE)
        take_sample(builder, batch, i);
    else if (event_leaves(event))
        leave(builder, key, batch->time_ns[i], batch->work_ns[i]);
    return !event_enters(event) ||
           enter(builder, event_function(event), event_kind(event) == EVENT_RESUME ? &key : NULL,
                 batch->time_ns[i], batch->work_ns[i]);
}

bool builder_take(void *context, const struct batch *batch) {
    struct profile_builder *builder = context;
    if (batch->is_first)
        ARRAY_PUSH(builder->threads, (struct thread_share){.thread = batch->thread});
    if (batch->is_lead_in && batch->thread == builder->ends.continued_thread)
        return take_lead_in(builder, batch);
    if (batch->is_lead_out && batch->thread == builder->ends.unfinished_thread) {
        take_lead_out(builder, batch);
        return true;
    }
    ARRAY_RESERVE(builder->stack, builder->stack.count + batch->count);
    for (size_t i = 0; (i = take_plain_events(builder, batch, i)) < batch->count; i++)
        if (!take_event(builder, batch, i))
            return false;
    return true;
}

void builder_merge(struct profile_builder *into, struct profile_builder *from) {
    // Taking over costs nothing for each row, which counts when each of many threads has a profile.
    if (into->tree.nodes.count == 1) {
        struct lengths none = into->lengths;
        into->lengths = from->lengths;
        from->lengths = none;
    } else {
        lengths_merge(&into->lengths, &from->lengths);
    }
    AUTO_FREE uint32_t *merged_nodes = call_tree_merge(&into->tree, &from->tree);
    into->is_full |= from->is_full || !merged_nodes;
    ARRAY_EACH(sum, from->samples.list)
        if (merged_nodes)
            sample_sums_add(&into->samples, merged_nodes[sum->node], sum->row, sum->weight_ns);
    suspended_merge(&into->suspended, &from->suspended);
    ARRAY_EACH(share, from->threads) {
        if (!into->threads.count || ARRAY_LAST(into->threads).thread != share->thread)
            ARRAY_PUSH(into->threads, (struct thread_share){.thread = share->thread});
        struct thread_share *sum = &ARRAY_LAST(into->threads);
        sum->true_ns += share->true_ns;
        sum->work_ns += share->work_ns;
        sum->end_ns = MAXIMUM(sum->end_ns, share->end_ns);
        sum->has_calls |= share->has_calls;
    }
}

void builder_free(struct profile_builder *builder) {
    call_tree_free(&builder->tree);
    sample_sums_free(&builder->samples);
    lengths_free(&builder->lengths);
    suspended_free(&builder->suspended);
    free(builder->threads.items);
    free(builder->stack.items);
    free(builder->resumed.items);
}
