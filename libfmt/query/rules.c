// The fate of a call follows from its caller's fate and its function's rules, so a table has them
// all.
#include "libfmt/query/rules.h"

#include <pthread.h>

#include "libfmt/query/sampled.h"

enum fate {
    // These hold for a call and for all that it calls.
    IN_FOCUS = 1,
    LEFT_OUT = 2,    // it is excluded or dropped
    IN_VISIBLE = 4,  // it or a caller passed the filters, though perhaps hidden
    IN_SHOWN = 8,    // it or a caller is in the output
    LOSES_TIME = 16, // it is dropped, and a caller in the output would have had its time
    INHERITED = 31,
    // These are the call's own.
    IS_SHOWN = 32,
    TURNS_HIDDEN = 64, // [hidden] begins or ends where the call does
    FATES = 128,
};

static uint8_t fates[FATES][RULE_COMBINATIONS];

// Hidden calls with no caller to take their time give it to a pseudo-function, to keep the total.
static bool is_orphaned(unsigned fate) {
    return fate & IN_VISIBLE && !(fate & IN_SHOWN);
}

static uint8_t work_out_fate(unsigned caller, unsigned rules) {
    // Only the first calls of a skipped function were recorded, so no other rule can be true to it.
    if (rules & RULE_SKIP)
        rules = RULE_HIDE;
    unsigned fate = caller & INHERITED;
    fate |= rules & RULE_FOCUS ? IN_FOCUS : 0;
    fate |= rules & (RULE_EXCLUDE | RULE_DROP) ? LEFT_OUT : 0;
    fate |= rules & RULE_DROP && caller & IN_VISIBLE ? LOSES_TIME : 0;
    if (fate & IN_FOCUS && !(fate & LEFT_OUT))
        fate |= IN_VISIBLE | (rules & RULE_HIDE ? 0 : IN_SHOWN | IS_SHOWN);
    return (uint8_t)(fate | (is_orphaned(fate) != is_orphaned(caller) ? TURNS_HIDDEN : 0));
}

static void fill_fates(void) {
    for (unsigned caller = 0; caller < FATES; caller++)
        for (unsigned rules = 0; rules < RULE_COMBINATIONS; rules++)
            fates[caller][rules] = work_out_fate(caller, rules);
}

// The inner loop: plain entries and exits, with no branch that depends on them. It writes every
// event, and keeps it by moving on. Returns the index of the first event that is something else.
static inline __attribute__((always_inline)) size_t take_plain_calls(struct rule_state *state,
                                                                     const uint8_t *rules,
                                                                     const struct batch *in,
                                                                     size_t i, bool has_drops) {
    _Static_assert(EVENT_ENTER == 0 && EVENT_EXIT == 1, "the kind serves as a number");
    const uint32_t *events = in->events;
    const uint64_t *times = in->time_ns, *works = in->work_ns;
    uint32_t *out_events = state->out.events;
    uint64_t *out_times = state->out.time_ns, *out_works = state->out.work_ns;
    uint64_t last_work_ns = state->work_ns, dropped_ns = state->dropped_ns;
    uint8_t *top = &ARRAY_LAST(state->calls);
    size_t kept = state->out.count;
    for (const size_t count = in->count; i < count; i++) {
        uint32_t event = events[i];
        size_t is_exit = event_kind(event), current = *top;
        if (__builtin_expect(is_exit > EVENT_EXIT || is_wait(event), 0))
            break;
        top[1] = fates[current][rules[event_function(event)]]; // an exit's lands above the stack
        size_t fate = top[1 - is_exit];
        if (__builtin_expect(fate & TURNS_HIDDEN, 0))
            break;
        top += 1 - 2 * (ptrdiff_t)is_exit;
        if (has_drops) {
            dropped_ns += (works[i] - last_work_ns) * (current / LOSES_TIME % 2);
            last_work_ns = works[i];
        }
        out_events[kept] = event;
        out_times[kept] = times[i];
        out_works[kept] = has_drops ? works[i] - dropped_ns : works[i];
        kept += fate / IS_SHOWN;
    }
    state->work_ns = last_work_ns;
    state->dropped_ns = dropped_ns;
    state->calls.count = (size_t)(top - state->calls.items) + 1;
    state->out.count = kept;
    return i;
}

static __attribute__((noinline)) size_t take_plain_events(struct rule_state *state,
                                                          const struct selection *selection,
                                                          const struct batch *in, size_t i) {
    batch_reserve(&state->out, in->count - i);
    return selection->has_drops ? take_plain_calls(state, selection->rules, in, i, true)
                                : take_plain_calls(state, selection->rules, in, i, false);
}

static void put(struct rule_state *state, uint32_t event, const struct batch *in, size_t i,
                uint64_t extra) {
    batch_add(&state->out, event, in->time_ns[i], in->work_ns[i] - state->dropped_ns, extra);
}

// A skipped function has no calls, but its samples obey the user's rules.
static void take_sample(struct rule_state *state, const uint8_t *rules, const struct batch *in,
                        size_t i) {
    uint32_t function = event_function(in->events[i]);
    uint8_t caller = ARRAY_LAST(state->calls), fate = fates[caller][rules[function] & ~RULE_SKIP];
    if (!(fate & IN_VISIBLE) || caller & LOSES_TIME)
        return;
    if (fate & LOSES_TIME)
        function = SAMPLE_OF_DROPPED_CODE;
    else if (!(fate & IS_SHOWN))
        function = caller & IN_VISIBLE ? SAMPLE_OF_OWN_CODE : FUNCTION_HIDDEN;
    put(state, event_of(EVENT_SAMPLE, function), in, i, in->extra[i]);
}

// The time of a wait that is not shown must not be shared out among its caller's samples. A wait's
// exit is always the next event.
static void note_hidden_wait(struct rule_state *state, const struct batch *in, size_t i) {
    uint8_t fate = ARRAY_LAST(state->calls);
    if (fate & IN_VISIBLE && !(fate & (IS_SHOWN | LOSES_TIME)) && i + 1 < in->count)
        put(state, event_of(EVENT_SAMPLE, SAMPLE_OF_HIDDEN_WAIT), in, i,
            in->work_ns[i + 1] - in->work_ns[i]);
}

static void take_event(struct rule_state *state, const uint8_t *rules, const struct batch *in,
                       size_t i) {
    uint32_t event = in->events[i];
    uint8_t before = ARRAY_LAST(state->calls), fate = fates[before][rules[event_function(event)]];
    if (before & LOSES_TIME)
        state->dropped_ns += in->work_ns[i] - state->work_ns;
    state->work_ns = in->work_ns[i];
    if (event_enters(event))
        ARRAY_PUSH(state->calls, fate);
    else if (event_leaves(event))
        fate = state->calls.items[--state->calls.count];
    else if (event_kind(event) == EVENT_SPAN_BEGIN)
        ARRAY_PUSH(state->spans, fate);
    else if (event_kind(event) == EVENT_SPAN_END)
        fate = state->spans.items[--state->spans.count];

    uint8_t after = ARRAY_LAST(state->calls);
    if (is_orphaned(before) && !is_orphaned(after))
        put(state, event_of(EVENT_EXIT, 0), in, i, 0);
    if (event_kind(event) == EVENT_SAMPLE)
        take_sample(state, rules, in, i);
    else if (fate & IS_SHOWN || event_kind(event) == EVENT_NOTHING)
        put(state, event, in, i, stage_extra(in, i));
    if (!is_orphaned(before) && is_orphaned(after))
        put(state, event_of(EVENT_RESUME, FUNCTION_HIDDEN), in, i, 0);
    if (is_wait(event))
        note_hidden_wait(state, in, i);
}

const struct batch *rules_apply(struct rule_state *state, const struct selection *selection,
                                const struct batch *in) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_fates);
    stage_start_output(&state->out, in);
    if (!state->calls.count)
        ARRAY_PUSH(state->calls, selection->has_focus ? 0 : IN_FOCUS);
    ARRAY_RESERVE(state->calls, state->calls.count + in->count + 1);
    for (size_t i = 0; (i = take_plain_events(state, selection, in, i)) < in->count; i++)
        take_event(state, selection->rules, in, i);
    return &state->out;
}

void rules_free(struct rule_state *state) {
    stage_free_output(&state->out);
    free(state->calls.items);
    free(state->spans.items);
}
