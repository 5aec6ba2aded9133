#include "libfmt/query/window.h"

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

// The inner loop: plain entries and exits before the next edge. Returns the index of the first
// event that is something else.
static size_t take_plain_calls(struct window_state *window, const struct batch *in, size_t first,
                               uint64_t edge_ns) {
    ARRAY_RESERVE(window->entries, window->entries.count + in->count - first);
    struct open_entry *next = window->entries.items + window->entries.count;
    size_t i = first;
    for (; i < in->count && event_kind(in->events[i]) <= EVENT_EXIT && in->time_ns[i] < edge_ns;
         i++) {
        *next = (struct open_entry){in->events[i], 0}; // an exit's lands above the stack
        next += 1 - 2 * (ptrdiff_t)(event_kind(in->events[i]) == EVENT_EXIT);
    }
    if (i > first) {
        window->entries.count = (size_t)(next - window->entries.items);
        window->time_ns = in->time_ns[i - 1];
        window->work_ns = in->work_ns[i - 1];
        if (window->phase == IN_WINDOW)
            stage_copy_plain_events(&window->out, in, first, i - first);
    }
    return i;
}

const struct batch *window_apply(struct window_state *window, const struct selection *selection,
                                 const struct batch *in) {
    stage_start_output(&window->out, in);
    if (in->is_first) {
        window->phase = BEFORE_WINDOW;
        window->time_ns = UINT64_MAX;
    }
    for (size_t i = 0; i < in->count && window->phase != AFTER_WINDOW; i++) {
        i = take_plain_calls(window, in, i,
                             window->phase == IN_WINDOW ? selection->to_ns : selection->from_ns);
        if (i == in->count)
            break;
        uint32_t event = in->events[i];
        if (window->phase == BEFORE_WINDOW && in->time_ns[i] >= selection->from_ns)
            open_window(window, selection->from_ns,
                        work_at_edge(window, in, i, selection->from_ns));
        if (in->time_ns[i] > selection->to_ns ||
            (in->time_ns[i] == selection->to_ns && event_enters(event))) {
            close_window(window, selection->to_ns, work_at_edge(window, in, i, selection->to_ns));
            break;
        }
        follow_stack(window, in, i);
        if (window->phase == IN_WINDOW && event_kind(event) == EVENT_STALL)
            batch_add(&window->out, event, in->time_ns[i], in->work_ns[i],
                      MAXIMUM(in->extra[i], selection->from_ns));
        else if (window->phase == IN_WINDOW)
            stage_copy_event(&window->out, in, i);
    }
    return &window->out;
}

void window_free(struct window_state *window) {
    stage_free_output(&window->out);
    free(window->entries.items);
    free(window->spans.items);
}
