// Calls are measured by the profile's own builder, with all other functions hidden, so their
// lengths are those that `top` shows. Spans are measured apart, from their true beginnings and
// ends.
#include "libfmt/profile/slowest.h"

#include "libfmt/profile/builder.h"

struct open_span {
    struct call_length length;
    bool is_resumed;
};

struct measure {
    struct profile_builder builder;
    const uint32_t *row_of;
    ARRAY(struct open_span) open_spans;
    struct longest_calls spans;
    uint64_t startless_span_ns;
    bool has_spans;
};

struct survey {
    const struct dump *dump;
    const struct rows *rows;
    struct rows rows_of_calls; // in which spans are [hidden]
    size_t limit;
    bool has_spans;
    struct measure *whole;
};

static void *start_portion(void *context, struct portion_ends ends) {
    const struct survey *survey = context;
    struct measure *measure = allocate_zeroed(1, sizeof *measure);
    builder_init(&measure->builder, survey->dump,
                 (struct profile_options){&survey->rows_of_calls, true}, ends);
    measure->builder.lengths.longest.limit = measure->spans.limit = survey->limit;
    measure->row_of = survey->rows->row_of;
    measure->has_spans = survey->has_spans;
    return measure;
}

static void end_span(struct measure *measure, const struct batch *batch, size_t i) {
    struct open_span span = measure->open_spans.items[--measure->open_spans.count];
    span.length.to_ns = batch->time_ns[i];
    span.length.work_ns = call_true_ns(&span.length);
    // The next portion's lead-in begins it again, at its true time.
    if (batch->is_lead_out && batch->thread == measure->builder.ends.unfinished_thread)
        return;
    if (span.is_resumed)
        measure->startless_span_ns += span.length.work_ns;
    else
        longest_calls_add(&measure->spans, &span.length);
}

// A span that was open before a pause, a fork or a loss begins again with no new entry.
static bool is_resumed_span(const struct batch *batch, size_t i) {
    return i + 1 < batch->count && batch->time_ns[i + 1] == batch->time_ns[i] &&
           batch->events[i + 1] == event_of(EVENT_RESUME, event_function(batch->events[i]));
}

static bool take_batch(void *context, const struct batch *batch) {
    struct measure *measure = context;
    for (size_t i = 0; measure->has_spans && i < batch->count; i++) {
        uint32_t event = batch->events[i];
        if (event_kind(event) == EVENT_SPAN_BEGIN)
            ARRAY_PUSH(measure->open_spans,
                       (struct open_span){{measure->row_of[event_function(event)], batch->thread,
                                           .from_ns = batch->time_ns[i]},
                                          is_resumed_span(batch, i)});
        else if (event_kind(event) == EVENT_SPAN_END)
            end_span(measure, batch, i);
    }
    return builder_take(&measure->builder, batch);
}

static void discard_portion(void *state) {
    struct measure *measure = state;
    builder_free(&measure->builder);
    longest_calls_free(&measure->spans);
    free(measure->open_spans.items);
    free(measure);
}

static void merge_portion(void *context, void *state, uint64_t dropped_ns) {
    (void)dropped_ns;
    struct measure *whole = ((struct survey *)context)->whole, *measure = state;
    builder_merge(&whole->builder, &measure->builder);
    longest_calls_merge(&whole->spans, &measure->spans);
    whole->startless_span_ns += measure->startless_span_ns;
    discard_portion(measure);
}

// The selection's rules, with every other function hidden. The caller frees them.
static uint8_t *hide_others(const struct dump *dump, const struct selection *selection,
                            const struct slowest_options *options) {
    const uint32_t *row_of = options->rows->row_of;
    AUTO_FREE bool *is_wanted = allocate_zeroed(dump->functions.count, sizeof *is_wanted);
    AUTO_FREE bool *is_wanted_row = allocate_zeroed(options->rows->list.count, sizeof(bool));
    for (size_t i = 0; i < options->function_count; i++) {
        is_wanted[options->functions[i]] = true;
        is_wanted_row[row_of[options->functions[i]]] = options->takes_rows;
    }
    uint8_t *rules = allocate_zeroed(dump->functions.count, sizeof *rules);
    for (size_t i = FUNCTION_ROOT + 1; i < dump->functions.count; i++)
        rules[i] = (uint8_t)((selection->rules ? selection->rules[i] : 0) |
                             (is_wanted[i] || is_wanted_row[row_of[i]] ? 0 : RULE_HIDE));
    return rules;
}

static void collect(struct slowest *slowest, struct measure *whole) {
    suspended_finish(&whole->builder.suspended);
    struct lengths *lengths = &whole->builder.lengths;
    longest_calls_merge(&lengths->longest, &whole->spans);
    longest_calls_trim(&lengths->longest);
    ARRAY_EACH(length, lengths->longest.kept)
        ARRAY_PUSH(slowest->calls, (struct slow_call){*length});
    slowest->count = lengths->longest.count;
    memcpy(slowest->bins, lengths->longest.bins, sizeof slowest->bins);
    slowest->startless_ns = whole->startless_span_ns;
    for (size_t row = PSEUDO_FUNCTIONS; row < lengths->row_count; row++)
        slowest->startless_ns += lengths->uncounted_ns[row];
}

bool slowest_find(struct slowest *slowest, const struct trace *trace,
                  const struct selection *selection, struct slowest_options options,
                  struct read_log *log) {
    const struct dump *dump = &trace->dump;
    *slowest = (struct slowest){0};
    struct selection in_true_time = *selection;
    in_true_time.raw_times = true;
    AUTO_FREE uint8_t *rules = hide_others(dump, selection, &options);
    struct selection wanted = in_true_time;
    wanted.rules = rules;
    wanted.has_hides = true;

    struct survey survey = {dump, options.rows, *options.rows,
                            MINIMUM(options.limit ?: SIZE_MAX, (size_t)MAX_SLOWEST_CALLS)};
    AUTO_FREE uint32_t *row_of = allocate_zeroed(dump->functions.count, sizeof *row_of);
    for (size_t i = 0; i < dump->functions.count; i++) {
        bool is_span = dump->functions.items[i].kind == FUNCTION_SPAN;
        row_of[i] = is_span ? FUNCTION_HIDDEN : options.rows->row_of[i];
        survey.has_spans |= is_span && !(rules[i] & RULE_HIDE);
    }
    survey.rows_of_calls.row_of = row_of;
    survey.whole = start_portion(&survey, (struct portion_ends){NO_INDEX, NO_INDEX});
    portions_read(
        trace, &wanted, log,
        &(struct portion_job){start_portion, take_batch, merge_portion, discard_portion, &survey});
    bool fits = !survey.whole->builder.is_full;
    if (fits)
        collect(slowest, survey.whole);
    discard_portion(survey.whole);
    slow_calls_explain(slowest->calls.items, slowest->calls.count, trace, &in_true_time,
                       options.rows, log);
    return fits || fail(log->messages,
                        "these functions call each other along more than %d paths, which is the "
                        "limit; name fewer, or use --time",
                        MAX_TREE_NODES);
}

void slowest_free(struct slowest *slowest) {
    ARRAY_EACH(call, slowest->calls)
        free(call->chain.items);
    free(slowest->calls.items);
}
