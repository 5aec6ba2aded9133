#include "libfmt/query/rules.h"

// A fate is the function's own rules and these.
enum { IS_VISIBLE = 8, IS_SHOWN = 16 };

static uint8_t fate_of(const struct selection *selection, const struct rule_state *state,
                       uint32_t function) {
    uint8_t rules = selection->rules[function];
    if (state->excluded || rules & RULE_EXCLUDE ||
        (selection->has_focus && !state->focused && !(rules & RULE_FOCUS)))
        return rules;
    return rules | IS_VISIBLE | (rules & RULE_HIDE ? 0 : IS_SHOWN);
}

// Hidden calls with no caller to take their time give it to a pseudo-function, to keep the total.
static bool is_orphaned(const struct rule_state *state) {
    return state->visible && !state->shown;
}

static void take_call(const struct selection *selection, struct rule_state *state,
                      const struct batch *in, size_t i) {
    bool enters = event_enters(in->events[i]), was_orphaned = is_orphaned(state);
    if (enters)
        ARRAY_PUSH(state->calls, fate_of(selection, state, event_function(in->events[i])));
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
        stage_copy_event(&state->out, in, i);
    if (!was_orphaned && is_orphaned(state))
        batch_add(&state->out, event_of(EVENT_RESUME, FUNCTION_HIDDEN), in->time_ns[i],
                  in->work_ns[i], 0);
}

const struct batch *rules_apply(struct rule_state *state, const struct selection *selection,
                                const struct batch *in) {
    stage_start_output(&state->out, in);
    for (size_t i = 0; i < in->count; i++) {
        uint32_t event = in->events[i];
        uint8_t fate = 0;
        if (event_enters(event) || event_leaves(event)) {
            take_call(selection, state, in, i);
        } else if (event_kind(event) == EVENT_SPAN_BEGIN) {
            fate = fate_of(selection, state, event_function(event));
            ARRAY_PUSH(state->spans, fate);
        } else if (event_kind(event) == EVENT_SPAN_END) {
            fate = state->spans.items[--state->spans.count];
        } else {
            fate = fate_of(selection, state, FUNCTION_ROOT);
        }
        if (fate & IS_SHOWN)
            stage_copy_event(&state->out, in, i);
    }
    return &state->out;
}

void rules_free(struct rule_state *state) {
    stage_free_output(&state->out);
    free(state->calls.items);
    free(state->spans.items);
}
