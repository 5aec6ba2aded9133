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

// The work clock stands still from the entry of a dropped call to its exit.
static void follow_drop(struct rule_state *state, uint8_t before, uint8_t after, uint64_t work_ns) {
    if (after & ~before & LOSES_TIME)
        state->drop_start_ns = work_ns;
    if (before & ~after & LOSES_TIME)
        state->dropped_ns += work_ns - state->drop_start_ns;
}

// Whether a callee with no rules shares the fate. At the root and in [hidden] it does not.
static bool is_settled(uint8_t fate) {
    return (fates[fate][0] & INHERITED) == (fate & INHERITED);
}

// The rules that keep a callee from being plain.
static uint8_t rules_that_matter(uint8_t fate, bool has_hides) {
    return (uint8_t) ~((fate & IN_FOCUS ? RULE_FOCUS : 0) | (has_hides ? RULE_HIDE : 0));
}

// The inner loop: what take_event does for plain entries and exits. For plain calls no
// branch depends on the event: it writes every one, and keeps it by moving on. Returns the index of
// the first event that is something else.
static inline __attribute__((always_inline)) size_t
take_plain_calls(struct rule_state *state, const uint8_t *rules, const struct batch *in,
                 size_t first, bool has_drops, bool has_hides, bool has_waits) {
    _Static_assert(EVENT_ENTER == 0 && EVENT_EXIT == 1, "the kind serves as a number");
    // The index counts up to 0, which spares a register.
    const uint32_t *events = in->events + in->count;
    const uint64_t *times = in->time_ns + in->count, *works = in->work_ns + in->count;
    uint32_t *out_events = state->out.events;
    uint64_t *out_times = state->out.time_ns, *out_works = state->out.work_ns;
    struct ruled_call *top = &ARRAY_LAST(state->calls);
    ptrdiff_t i = (ptrdiff_t)first - (ptrdiff_t)in->count, depth = top->plain_depth;
    size_t kept = state->out.count, plain_step = fates[top->fate][0] / IS_SHOWN % 2;
    uint8_t is_unsettled = !is_settled(top->fate), matter = rules_that_matter(top->fate, has_hides);
    uint64_t hidden = top->plain_hidden;
    const size_t depth_limit = has_hides ? 64 : PTRDIFF_MAX;
    for (; i < 0; i++) {
        uint32_t event = events[i];
        ptrdiff_t is_exit = event_kind(event), next_depth = depth + 1 - 2 * is_exit;
        if (__builtin_expect(is_exit > EVENT_EXIT || (has_waits && is_wait(event)), 0))
            break;
        size_t at = kept;
        uint8_t rule = rules[event_function(event)];
        if (__builtin_expect((size_t)next_depth < depth_limit && !((rule & matter) | is_unsettled),
                             1)) {
            uint64_t is_hidden =
                has_hides ? (rule / RULE_HIDE | (hidden & (size_t)is_exit)) % 2 : 0;
            if (has_hides)
                hidden = (hidden << 1 | is_hidden) >> 2 * is_exit;
            depth = next_depth;
            kept += plain_step & ~is_hidden;
        } else {
            uint8_t before = top->fate, fate = is_exit ? before : fates[before][rules[event]];
            if (__builtin_expect(fate & TURNS_HIDDEN, 0))
                break;
            top->plain_depth = depth;
            top->plain_hidden = hidden;
            if (is_exit)
                top--;
            else
                *++top = (struct ruled_call){.fate = fate};
            if (has_drops)
                follow_drop(state, before, top->fate, works[i]);
            depth = top->plain_depth;
            hidden = top->plain_hidden;
            kept += fate / IS_SHOWN;
            plain_step = fates[top->fate][0] / IS_SHOWN % 2;
            is_unsettled = !is_settled(top->fate);
            matter = rules_that_matter(top->fate, has_hides);
        }
        out_events[at] = event;
        out_times[at] = times[i];
        out_works[at] = has_drops ? works[i] - state->dropped_ns : works[i];
    }
    top->plain_depth = depth;
    top->plain_hidden = hidden;
    state->calls.count = (size_t)(top - state->calls.items) + 1;
    state->out.count = kept;
    return in->count - (size_t)-i;
}

static __attribute__((noinline)) size_t take_calls(struct rule_state *state,
                                                   const struct selection *selection,
                                                   const struct batch *in, size_t i) {
    if (i == in->count)
        return i;
    batch_reserve(&state->out, in->count - i);
    const uint8_t *rules = selection->rules;
    if (selection->is_estimated)
        return take_plain_calls(state, rules, in, i, true, false, true);
    if (selection->has_drops)
        return take_plain_calls(state, rules, in, i, true, false, false);
    return selection->has_hides ? take_plain_calls(state, rules, in, i, false, true, false)
                                : take_plain_calls(state, rules, in, i, false, false, false);
}

static void put(struct rule_state *state, uint32_t event, const struct batch *in, size_t i,
                uint64_t extra) {
    bool is_dropping = ARRAY_LAST(state->calls).fate & LOSES_TIME;
    uint64_t work_ns = is_dropping ? state->drop_start_ns : in->work_ns[i];
    batch_add(&state->out, event, in->time_ns[i], work_ns - state->dropped_ns, extra);
}

// A skipped function has no calls, but its samples obey the user's rules.
static void take_sample(struct rule_state *state, const uint8_t *rules, const struct batch *in,
                        size_t i) {
    uint32_t function = event_function(in->events[i]);
    uint8_t caller = ARRAY_LAST(state->calls).fate,
            fate = fates[caller][rules[function] & ~RULE_SKIP];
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
    uint8_t fate = ARRAY_LAST(state->calls).fate;
    if (fate & IN_VISIBLE && !(fate & (IS_SHOWN | LOSES_TIME)) && i + 1 < in->count)
        put(state, event_of(EVENT_SAMPLE, SAMPLE_OF_HIDDEN_WAIT), in, i,
            in->work_ns[i + 1] - in->work_ns[i]);
}

// Returns its fate.
static uint8_t leave_plain_call(struct ruled_call *top) {
    uint8_t fate = fates[top->fate][top->plain_hidden % 2 ? RULE_HIDE : 0];
    top->plain_depth--;
    top->plain_hidden >>= 1;
    return fate;
}

static void take_event(struct rule_state *state, const uint8_t *rules, const struct batch *in,
                       size_t i) {
    uint32_t event = in->events[i];
    uint8_t before = ARRAY_LAST(state->calls).fate,
            fate = fates[before][rules[event_function(event)]];
    if (event_enters(event))
        ARRAY_PUSH(state->calls, (struct ruled_call){.fate = fate});
    else if (event_leaves(event) && ARRAY_LAST(state->calls).plain_depth)
        fate = leave_plain_call(&ARRAY_LAST(state->calls));
    else if (event_leaves(event))
        fate = state->calls.items[--state->calls.count].fate;
    else if (event_kind(event) == EVENT_SPAN_BEGIN)
        ARRAY_PUSH(state->spans, fate);
    else if (event_kind(event) == EVENT_SPAN_END)
        fate = state->spans.items[--state->spans.count];

    uint8_t after = ARRAY_LAST(state->calls).fate;
    follow_drop(state, before, after, in->work_ns[i]);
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
        ARRAY_PUSH(state->calls, (struct ruled_call){.fate = selection->has_focus ? 0 : IN_FOCUS});
    ARRAY_RESERVE(state->calls, state->calls.count + in->count + 1);
    for (size_t i = 0; (i = take_calls(state, selection, in, i)) < in->count; i++)
        take_event(state, selection->rules, in, i);
    return &state->out;
}

void rules_free(struct rule_state *state) {
    stage_free_output(&state->out);
    free(state->calls.items);
    free(state->spans.items);
}
