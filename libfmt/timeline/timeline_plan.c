#include "libfmt/timeline/timeline_plan.h"

struct opened {
    uint64_t time_ns, number; // the number is 0 for an entry that is not drawn
    uint32_t function;        // FUNCTION_ROOT for a stall
};

struct span {
    uint64_t number, host; // the number of the call that it began in, or 0
};

struct planner {
    struct timeline_plan *plan;
    const struct dump *dump;
    const struct timeline_costs *costs;
    uint64_t budget, min_duration_ns;
    uint64_t number, reserved_bytes, kept_bytes;
    bool has_cut;
    uint32_t thread;
    struct track track;
    ARRAY(struct opened) entries;
    number_array drawn; // the numbers of the open calls
    ARRAY(struct span) spans;
};

// Among equals the earlier call wins, so a caller is never cut before its callee.
static int longest_first(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    return COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->number, b->number);
}

static int by_number(const void *a, const void *b) {
    return COMPARE(((const struct candidate *)a)->number, ((const struct candidate *)b)->number);
}

static int ascending(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// How many calls fit, in the order that they are in. Leaves their size in `kept_bytes`.
static size_t count_fitting(struct planner *planner) {
    const struct timeline_costs *costs = planner->costs;
    uint64_t room = planner->budget - MINIMUM(planner->budget, planner->reserved_bytes);
    struct index_map named = {0};
    uint32_t count = 0;
    planner->kept_bytes = 0;
    ARRAY_EACH(call, planner->plan->kept) {
        uint64_t bytes = costs->call_bytes[call->function];
        if (costs->name_bytes[call->function] &&
            index_map_add(&named, call->thread, call->function, count) == count)
            bytes += costs->name_bytes[call->function];
        if (planner->kept_bytes + bytes > room)
            break;
        planner->kept_bytes += bytes;
        count++;
    }
    index_map_free(&named);
    return count;
}

static void cut_to_budget(struct planner *planner) {
    struct timeline_plan *plan = planner->plan;
    if (count_fitting(planner) == plan->kept.count)
        return;
    ARRAY_SORT(plan->kept, longest_first);
    size_t count = count_fitting(planner);
    plan->longest_cut_ns = MAXIMUM(plan->longest_cut_ns, plan->kept.items[count].duration_ns);
    planner->has_cut = true;
    plan->kept.count = count;
}

static void consider(struct planner *planner, struct opened call, uint64_t end_ns) {
    struct timeline_plan *plan = planner->plan;
    struct candidate candidate = {end_ns - call.time_ns, call.number, call.function,
                                  planner->thread};
    if (plan->keeps_all || candidate.duration_ns < planner->min_duration_ns)
        return;
    plan->calls += call.function != FUNCTION_ROOT;
    if (planner->has_cut && candidate.duration_ns <= plan->longest_cut_ns)
        return;
    ARRAY_PUSH(plan->kept, candidate);
    planner->kept_bytes += planner->costs->call_bytes[call.function];
    if (planner->budget && planner->kept_bytes / 2 > planner->budget)
        cut_to_budget(planner);
}

static uint64_t innermost_call(const struct planner *planner) {
    return planner->drawn.count ? ARRAY_LAST(planner->drawn) : 0;
}

static void take_mark(struct planner *planner, const struct batch *batch, size_t i) {
    enum event_kind kind = event_kind(batch->events[i]);
    if (planner->budget)
        planner->reserved_bytes += planner->costs->mark_bytes(planner->costs->context, batch, i);
    if (kind == EVENT_SPAN_BEGIN) {
        ARRAY_PUSH(planner->spans, (struct span){++planner->number, innermost_call(planner)});
    } else if (kind == EVENT_SPAN_END) {
        struct span span = planner->spans.items[--planner->spans.count];
        if (span.host != innermost_call(planner))
            ARRAY_PUSH(planner->plan->straddlers, span.number);
    } else if (mark_is_paired(&batch->marks.items[batch->extra[i]])) {
        pairing_add(&planner->plan->pairing, &batch->marks.items[batch->extra[i]],
                    planner->dump->threads.items[batch->thread].process, batch->time_ns[i]);
    }
}

static bool take_batch(void *context, const struct batch *batch) {
    struct planner *planner = context;
    planner->thread = batch->thread;
    if (batch->is_first || batch->track.pid != planner->track.pid ||
        batch->track.tid != planner->track.tid)
        planner->reserved_bytes += planner->costs->track_bytes;
    planner->track = batch->track;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t event = batch->events[i];
        if (event_enters(event) && timeline_draws(planner->dump, event_function(event))) {
            ARRAY_PUSH(planner->entries, (struct opened){batch->time_ns[i], ++planner->number,
                                                         event_function(event)});
            ARRAY_PUSH(planner->drawn, planner->number);
        } else if (event_enters(event)) {
            ARRAY_PUSH(planner->entries, (struct opened){0});
        } else if (event_leaves(event)) {
            struct opened call = planner->entries.items[--planner->entries.count];
            planner->drawn.count -= call.number != 0;
            if (call.number)
                consider(planner, call, batch->time_ns[i]);
        } else if (event_kind(event) == EVENT_STALL) {
            consider(planner, (struct opened){batch->extra[i], ++planner->number, FUNCTION_ROOT},
                     batch->time_ns[i]);
        } else if (event_kind(event) != EVENT_NOTHING && event_kind(event) != EVENT_SAMPLE) {
            take_mark(planner, batch, i);
        }
    }
    return true;
}

void timeline_plan_build(struct timeline_plan *plan, const struct timeline *timeline,
                         const struct timeline_costs *costs, uint64_t budget,
                         uint64_t min_duration_ns) {
    const struct dump *dump = &timeline->trace->dump;
    *plan = (struct timeline_plan){.keeps_all = !budget && !min_duration_ns};
    if (plan->keeps_all && !dump->has_marks && !dump->packed_spans.entries.count)
        return;
    struct planner planner = {.plan = plan,
                              .dump = dump,
                              .costs = costs,
                              .budget = budget,
                              .min_duration_ns = min_duration_ns,
                              .reserved_bytes = costs->fixed_bytes};
    timeline_read(timeline, take_batch, &planner);
    if (budget)
        cut_to_budget(&planner);
    plan->over_budget = plan->calls;
    ARRAY_EACH(call, plan->kept)
        plan->over_budget -= call->function != FUNCTION_ROOT;
    plan->marks_exceed_budget = budget && planner.reserved_bytes > budget;
    ARRAY_SORT(plan->kept, by_number);
    ARRAY_SORT(plan->straddlers, ascending);
    pairing_judge(&plan->pairing);
    free(planner.entries.items);
    free(planner.drawn.items);
    free(planner.spans.items);
}

void timeline_plan_free(struct timeline_plan *plan) {
    free(plan->kept.items);
    free(plan->straddlers.items);
    pairing_free(&plan->pairing);
}
