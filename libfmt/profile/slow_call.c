// Calls that lie close together are read in one pass, into one tree. An entry that may be one of
// them is a *candidate*: it gets a row number of its own, so that its nodes stay apart from those
// of its function's other calls. Only its exit tells whether it is the call that was sought.
#include "libfmt/profile/slow_call.h"

#include "libfmt/profile/lengths.h"
#include "libfmt/profile/sample_shares.h"
#include "libfmt/profile/suspended.h"

enum { LEAST_LINK_PERCENT = 10, NEAR_NS = 5000000 };

struct candidate {
    struct call_length length;
    bool has_ended, is_taken;
    index_array nodes; // several if it went on under other callers
};

struct visit {
    uint32_t node;      // 0 outside any candidate
    uint32_t candidate; // or NO_INDEX
    uint64_t from_ns, work_ns;
};

struct search {
    const struct dump *dump;
    const struct rows *rows;
    const struct call_length *span; // if that is what is sought
    struct index_map starts;        // by row and time
    struct index_map suspended;     // candidates, by their keys
    ARRAY(struct candidate) candidates;
    ARRAY(struct visit) stack;
    struct call_tree tree;
    struct sample_sums samples;
};

static uint32_t find_candidate(struct search *search, const struct batch *batch, size_t i,
                               uint32_t row) {
    uint64_t time_ns = batch->time_ns[i];
    if (event_kind(batch->events[i]) == EVENT_RESUME) {
        struct call_key key = call_key_of_event(search->dump, batch, i);
        uint32_t index = index_map_get(&search->suspended, key.scope, key.number);
        if (index == NO_INDEX)
            return NO_INDEX;
        index_map_remove(&search->suspended, key.scope, key.number);
        return search->candidates.items[index].length.row == row ? index : NO_INDEX;
    }
    // A span may enter the tree a little after it began.
    if (search->span ? row != search->span->row || time_ns < search->span->from_ns ||
                           ARRAY_LAST(search->stack).node
                     : index_map_get(&search->starts, row, time_ns) == NO_INDEX)
        return NO_INDEX;
    ARRAY_PUSH(search->candidates, (struct candidate){{row, batch->thread, 0, time_ns, time_ns}});
    return (uint32_t)search->candidates.count - 1;
}

// Returns false if the tree is full.
static bool enter(struct search *search, const struct batch *batch, size_t i) {
    uint32_t row = search->rows->row_of[event_function(batch->events[i])];
    uint32_t caller = ARRAY_LAST(search->stack).node;
    struct visit visit = {0, find_candidate(search, batch, i, row), batch->time_ns[i],
                          batch->work_ns[i]};
    size_t node_count = search->tree.nodes.count;
    if (visit.candidate != NO_INDEX)
        row = (uint32_t)search->rows->list.count + visit.candidate;
    if ((caller || visit.candidate != NO_INDEX) &&
        !(visit.node = call_tree_child(&search->tree, caller, row)))
        return false;
    if (visit.candidate != NO_INDEX && search->tree.nodes.count > node_count)
        ARRAY_PUSH(search->candidates.items[visit.candidate].nodes, visit.node);
    if (visit.node)
        search->tree.nodes.items[visit.node].calls += event_kind(batch->events[i]) == EVENT_ENTER;
    ARRAY_PUSH(search->stack, visit);
    return true;
}

static void leave(struct search *search, const struct batch *batch, size_t i) {
    struct visit visit = search->stack.items[--search->stack.count];
    uint64_t work_ns = batch->work_ns[i] - visit.work_ns;
    if (visit.node)
        search->tree.nodes.items[visit.node].total_ns += work_ns;
    if (visit.candidate == NO_INDEX)
        return;
    struct candidate *candidate = &search->candidates.items[visit.candidate];
    call_length_extend(&candidate->length, batch->thread, work_ns, visit.from_ns,
                       batch->time_ns[i]);
    candidate->has_ended |= event_kind(batch->events[i]) == EVENT_EXIT;
    struct call_key key = call_key_of_event(search->dump, batch, i);
    if (key.number)
        index_map_add(&search->suspended, key.scope, key.number, visit.candidate);
}

static bool take_batch(void *context, const struct batch *batch) {
    struct search *search = context;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t event = batch->events[i], node = ARRAY_LAST(search->stack).node;
        if (event_enters(event) && !enter(search, batch, i))
            return false;
        if (event_leaves(event))
            leave(search, batch, i);
        else if (event_kind(event) == EVENT_SAMPLE && node)
            sample_sums_add(&search->samples, node, search->rows->row_of[event_function(event)],
                            batch->extra[i]);
    }
    return true;
}

static uint32_t true_row(const struct search *search, const struct call_node *node) {
    size_t row_count = search->rows->list.count;
    return node->row < row_count ? node->row
                                 : search->candidates.items[node->row - row_count].length.row;
}

// Replaces `nodes` by their children of the row that took longest, and returns the sum of those.
static struct chain_link descend(const struct search *search, index_array *nodes) {
    const struct call_node *all = search->tree.nodes.items;
    struct index_map indices = {0};
    ARRAY(struct chain_link) links = {0};
    index_array children = {0};
    struct chain_link heaviest = {0};
    ARRAY_EACH(node, *nodes) {
        for (uint32_t child = all[*node].first_child; child; child = all[child].next_sibling) {
            uint32_t row = true_row(search, &all[child]);
            uint32_t index = index_map_add(&indices, row, 0, (uint32_t)links.count);
            if (index >= links.count)
                ARRAY_PUSH(links, (struct chain_link){.row = row, .depth = 1});
            struct chain_link *link = &links.items[index];
            link->calls += all[child].calls;
            link->total_ns += all[child].total_ns;
            link->estimates |= all[child].estimates;
            heaviest = link->total_ns >= heaviest.total_ns ? *link : heaviest;
            ARRAY_PUSH(children, child);
        }
    }
    nodes->count = 0;
    ARRAY_EACH(child, children)
        if (true_row(search, &all[*child]) == heaviest.row)
            ARRAY_PUSH(*nodes, *child);
    index_map_free(&indices);
    free(links.items);
    free(children.items);
    return heaviest;
}

static void follow_chain(const struct search *search, index_array *nodes, struct slow_call *call) {
    for (;;) {
        uint64_t self_ns = 0;
        ARRAY_EACH(node, *nodes)
            self_ns += search->tree.nodes.items[*node].self_ns;
        struct chain_link link = descend(search, nodes);
        if (link.total_ns <= self_ns ||
            link.total_ns < call->length.work_ns / 100 * LEAST_LINK_PERCENT)
            return;
        if (call->chain.count && ARRAY_LAST(call->chain).row == link.row)
            ARRAY_LAST(call->chain).depth++;
        else
            ARRAY_PUSH(call->chain, link);
    }
}

static void explain(struct search *search, struct slow_call *call) {
    struct candidate *best = NULL;
    ARRAY_EACH(candidate, search->candidates) {
        if (search->span ? !best || candidate->length.work_ns > best->length.work_ns
                         : !best && !candidate->is_taken &&
                               call_length_compare(&candidate->length, &call->length) == 0)
            best = candidate;
    }
    if (!best)
        return;
    best->is_taken = true;
    call->is_unfinished = !best->has_ended;
    follow_chain(search, &best->nodes, call);
}

static bool is_span(const struct dump *dump, const struct rows *rows, uint32_t row) {
    return dump->functions.items[rows->list.items[row].function].kind == FUNCTION_SPAN;
}

// The threads of the calls. One that was suspended may have run on others of its process too.
static index_array threads_of(const struct slow_call *calls, size_t count, const struct dump *dump,
                              const struct selection *selection, bool is_of_span) {
    struct index_map wanted = {0}; // threads under 0, whole processes under 1
    for (size_t i = 0; i < count; i++) {
        const struct call_length *length = &calls[i].length;
        index_map_add(&wanted, length->thread, 0, 0);
        if (!is_of_span && length->work_ns < call_true_ns(length))
            index_map_add(&wanted, dump->threads.items[length->thread].process, 1, 0);
    }
    index_array threads = {0};
    for (size_t i = 0; i < selection->thread_count; i++) {
        uint32_t thread = selection->threads[i];
        if (index_map_get(&wanted, thread, 0) != NO_INDEX ||
            index_map_get(&wanted, dump->threads.items[thread].process, 1) != NO_INDEX)
            ARRAY_PUSH(threads, thread);
    }
    index_map_free(&wanted);
    return threads;
}

static void search_free(struct search *search) {
    ARRAY_EACH(candidate, search->candidates)
        free(candidate->nodes.items);
    free(search->candidates.items);
    free(search->stack.items);
    index_map_free(&search->starts);
    index_map_free(&search->suspended);
    call_tree_free(&search->tree);
    sample_sums_free(&search->samples);
}

// The calls are in order of their starts, and the last ends at `to_ns`.
static void explain_together(struct slow_call *calls, size_t count, uint64_t to_ns,
                             const struct trace *trace, const struct selection *selection,
                             const struct rows *rows, struct read_log *log) {
    const struct call_length *first = &calls[0].length;
    struct search search = {.dump = &trace->dump,
                            .rows = rows,
                            .span = is_span(&trace->dump, rows, first->row) ? first : NULL};
    call_tree_init(&search.tree);
    ARRAY_PUSH(search.stack, (struct visit){.candidate = NO_INDEX});
    for (size_t i = 0; i < count; i++)
        index_map_add(&search.starts, calls[i].length.row, calls[i].length.from_ns, 0);
    index_array threads = threads_of(calls, count, &trace->dump, selection, search.span);
    struct selection part = selection_of_threads(selection, threads.items, threads.count);
    part.has_window = true;
    // Callers are entered at the window's edge, and must not seem to begin with the call.
    part.from_ns = first->from_ns - (first->from_ns > selection->from_ns);
    part.to_ns = to_ns;
    uint64_t dropped_ns = 0;
    if (selection_read(trace, &part, log, take_batch, &search) &&
        sample_sums_share_out(&search.samples, &search.tree, trace->dump.cpu.period_ns,
                              &dropped_ns)) {
        call_tree_finish(&search.tree, rows->list.count + search.candidates.count);
        for (size_t i = 0; i < count; i++)
            explain(&search, &calls[i]);
    } else {
        warn_user(log->messages, "a call has too many paths beneath it to tell which took longest");
    }
    free(threads.items);
    search_free(&search);
}

static int earlier_first(const void *first, const void *second) {
    const struct slow_call *a = first, *b = second;
    return COMPARE(a->length.from_ns, b->length.from_ns);
}

static int longer_first(const void *first, const void *second) {
    const struct slow_call *a = first, *b = second;
    return call_length_compare(&a->length, &b->length);
}

void slow_calls_explain(struct slow_call *calls, size_t count, const struct trace *trace,
                        const struct selection *selection, const struct rows *rows,
                        struct read_log *log) {
    const struct dump *dump = &trace->dump;
    if (!count)
        return;
    for (struct slow_call *call = calls; selection->has_window && call < calls + count; call++)
        call->is_clipped = (selection->from_ns && call->length.from_ns == selection->from_ns) ||
                           call->length.to_ns == selection->to_ns;
    qsort(calls, count, sizeof *calls, earlier_first);
    // A dump of the first release can be read only from its start.
    bool can_seek = dump->frames.count && dump->frames.items[0].has_lows;
    for (size_t first = 0, end = 0; first < count; first = end) {
        // A span may outlast its true end in the tree, so each needs a window that ends with it.
        bool is_alone = is_span(dump, rows, calls[first].length.row);
        uint64_t to_ns = 0;
        do
            to_ns = MAXIMUM(to_ns, calls[end++].length.to_ns);
        while (end < count && !is_alone && !is_span(dump, rows, calls[end].length.row) &&
               (!can_seek || calls[end].length.from_ns <= to_ns + NEAR_NS));
        explain_together(calls + first, end - first, to_ns, trace, selection, rows, log);
    }
    qsort(calls, count, sizeof *calls, longer_first);
}
