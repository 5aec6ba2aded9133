// Two stages: the time window clips, then the rules drop calls.
#include "libfmt/query/filter.h"

// The output borrows the input's marks.
static void start_output(struct batch *out, const struct batch *in) {
    out->thread = in->thread;
    out->is_first = in->is_first;
    out->is_last = in->is_last;
    out->track = in->track;
    out->marks = in->marks;
    out->count = 0;
}

static void copy_event(struct batch *out, const struct batch *in, size_t i) {
    uint32_t event = in->events[i];
    batch_add(out, event, in->time_ns[i], in->work_ns[i],
              event_kind(event) > EVENT_EXIT ? in->extra[i] : 0);
}

static uint64_t work_at_edge(const struct window_state *window, const struct batch *in, size_t next,
                             uint64_t edge_ns) {
    if (edge_ns <= window->time_ns)
        return window->work_ns;
    return window->work_ns +
           (uint64_t)((unsigned __int128)(in->work_ns[next] - window->work_ns) *
                      (edge_ns - window->time_ns) / (in->time_ns[next] - window->time_ns));
}

static void open_window(struct window_state *window, uint64_t time_ns, uint64_t work_ns) {
    size_t span = 0;
    ARRAY_EACH(entry, window->entries) {
        if (span < window->spans.count && window->spans.items[span] == event_function(entry->event))
            batch_add(&window->out, event_of(EVENT_SPAN_BEGIN, window->spans.items[span++]),
                      time_ns, work_ns, NO_INDEX);
        batch_add(&window->out, entry->event, time_ns, work_ns, entry->extra);
    }
    for (; span < window->spans.count; span++)
        batch_add(&window->out, event_of(EVENT_SPAN_BEGIN, window->spans.items[span]), time_ns,
                  work_ns, NO_INDEX);
    window->phase = IN_WINDOW;
}

static void close_window(struct window_state *window, uint64_t time_ns, uint64_t work_ns) {
    while (window->entries.count) {
        uint32_t function = event_function(window->entries.items[--window->entries.count].event);
        batch_add(&window->out, event_of(EVENT_EXIT, 0), time_ns, work_ns, 0);
        if (window->spans.count && ARRAY_LAST(window->spans) == function) {
            batch_add(&window->out, event_of(EVENT_SPAN_END, 0), time_ns, work_ns, 0);
            window->spans.count--;
        }
    }
    for (; window->spans.count; window->spans.count--)
        batch_add(&window->out, event_of(EVENT_SPAN_END, 0), time_ns, work_ns, 0);
    window->phase = AFTER_WINDOW;
}

static void follow_stack(struct window_state *window, const struct batch *in, size_t i) {
    uint32_t event = in->events[i];
    uint64_t key = event_kind(event) == EVENT_RESUME ? in->extra[i] : 0;
    if (event_enters(event))
        ARRAY_PUSH(window->entries, (struct open_entry){event, key});
    else if (event_kind(event) == EVENT_SPAN_BEGIN)
        ARRAY_PUSH(window->spans, event_function(event));
    window->entries.count -= event_leaves(event);
    window->spans.count -= event_kind(event) == EVENT_SPAN_END;
    window->time_ns = in->time_ns[i];
    window->work_ns = in->work_ns[i];
}

static const struct batch *clip(const struct filter *filter, struct window_state *window,
                                const struct batch *in) {
    start_output(&window->out, in);
    if (in->is_first) {
        window->phase = BEFORE_WINDOW;
        window->time_ns = UINT64_MAX;
    }
    for (size_t i = 0; i < in->count && window->phase != AFTER_WINDOW; i++) {
        uint32_t event = in->events[i];
        if (window->phase == BEFORE_WINDOW && in->time_ns[i] >= filter->from_ns)
            open_window(window, filter->from_ns, work_at_edge(window, in, i, filter->from_ns));
        if (in->time_ns[i] > filter->to_ns ||
            (in->time_ns[i] == filter->to_ns && event_enters(event))) {
            close_window(window, filter->to_ns, work_at_edge(window, in, i, filter->to_ns));
            break;
        }
        follow_stack(window, in, i);
        if (window->phase == IN_WINDOW && event_kind(event) == EVENT_STALL)
            batch_add(&window->out, event, in->time_ns[i], in->work_ns[i],
                      MAXIMUM(in->extra[i], filter->from_ns));
        else if (window->phase == IN_WINDOW)
            copy_event(&window->out, in, i);
    }
    return &window->out;
}

// A fate is the function's own rules and these.
enum { IS_VISIBLE = 8, IS_SHOWN = 16 };

static uint8_t fate_of(const struct filter *filter, const struct rule_state *state,
                       uint32_t function) {
    uint8_t rules = filter->rules[function];
    if (state->excluded || rules & RULE_EXCLUDE ||
        (filter->has_focus && !state->focused && !(rules & RULE_FOCUS)))
        return rules;
    return rules | IS_VISIBLE | (rules & RULE_HIDE ? 0 : IS_SHOWN);
}

// Hidden calls with no caller to take their time give it to a pseudo-function, to keep the total.
static bool is_orphaned(const struct rule_state *state) {
    return state->visible && !state->shown;
}

static void take_call(const struct filter *filter, struct rule_state *state, const struct batch *in,
                      size_t i) {
    bool enters = event_enters(in->events[i]), was_orphaned = is_orphaned(state);
    if (enters)
        ARRAY_PUSH(state->calls, fate_of(filter, state, event_function(in->events[i])));
    uint8_t fate = ARRAY_LAST(state->calls);
    size_t step = enters ? 1 : SIZE_MAX;
    state->calls.count -= !enters;
    state->focused += fate & RULE_FOCUS ? step : 0;
    state->excluded += fate & RULE_EXCLUDE ? step : 0;
    state->visible += fate & IS_VISIBLE ? step : 0;
    state->shown += fate & IS_SHOWN ? step : 0;
    if (was_orphaned && !is_orphaned(state))
        batch_add(&state->out, event_of(EVENT_EXIT, 0), in->time_ns[i], in->work_ns[i], 0);
    if (fate & IS_SHOWN)
        copy_event(&state->out, in, i);
    if (!was_orphaned && is_orphaned(state))
        batch_add(&state->out, event_of(EVENT_RESUME, FUNCTION_HIDDEN), in->time_ns[i],
                  in->work_ns[i], 0);
}

static const struct batch *apply_rules(const struct filter *filter, struct rule_state *state,
                                       const struct batch *in) {
    start_output(&state->out, in);
    for (size_t i = 0; i < in->count; i++) {
        uint32_t event = in->events[i];
        uint8_t fate = 0;
        if (event_enters(event) || event_leaves(event)) {
            take_call(filter, state, in, i);
        } else if (event_kind(event) == EVENT_SPAN_BEGIN) {
            fate = fate_of(filter, state, event_function(event));
            ARRAY_PUSH(state->spans, fate);
        } else if (event_kind(event) == EVENT_SPAN_END) {
            fate = state->spans.items[--state->spans.count];
        } else {
            fate = fate_of(filter, state, FUNCTION_ROOT);
        }
        if (fate & IS_SHOWN)
            copy_event(&state->out, in, i);
    }
    return &state->out;
}

const struct batch *filter_apply(const struct filter *filter, struct filter_state *state,
                                 const struct batch *batch) {
    if (filter->has_window)
        batch = clip(filter, &state->window, batch);
    return filter->rules ? apply_rules(filter, &state->rules, batch) : batch;
}

void filter_state_free(struct filter_state *state) {
    state->window.out.marks.items = state->rules.out.marks.items = NULL;
    batch_free(&state->window.out);
    batch_free(&state->rules.out);
    free(state->window.entries.items);
    free(state->window.spans.items);
    free(state->rules.calls.items);
    free(state->rules.spans.items);
}
