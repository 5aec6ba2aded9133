#include "libfmt/query/parts.h"

// Flags beside the function of an open call.
enum {
    IS_FOLDED = 1 << EVENT_KIND_SHIFT, // into its caller, so its exit is left out too
    HAD_PART = 2 << EVENT_KIND_SHIFT,  // so it will not jump to one
    IS_FROM_LEAD_IN = 4 << EVENT_KIND_SHIFT,
};

// The inner loop: copies the plain entries and exits of functions that have no parts. Returns the
// index of the first event that is something else.
static size_t take_plain_calls(struct part_state *state, const uint8_t *traits,
                               const struct batch *in, size_t first) {
    uint32_t *top = &ARRAY_LAST(state->calls);
    size_t i = first;
    for (; i < in->count && event_kind(in->events[i]) <= EVENT_EXIT; i++) {
        ptrdiff_t is_exit = event_kind(in->events[i]) == EVENT_EXIT;
        top[1] = in->events[i]; // an exit's lands above the stack
        if (traits[event_function(top[1 - is_exit])] & (TRAIT_PART | TRAIT_HEAD))
            break;
        top += 1 - 2 * is_exit;
    }
    state->calls.count = (size_t)(top - state->calls.items) + 1;
    if (i > first) {
        stage_copy_plain_events(&state->out, in, first, i - first);
        state->has_exit = false;
        state->has_calls |= !in->is_lead_in;
    }
    return i;
}

static bool is_head_of(const struct trace *trace, uint32_t call, uint32_t part) {
    return trace->traits[event_function(call)] & TRAIT_HEAD &&
           trace->identities[event_function(call)] == trace->identities[part];
}

// Returns whether the entry stays.
static bool enter(struct part_state *state, const struct trace *trace, const struct batch *in,
                  size_t i) {
    uint32_t function = event_function(in->events[i]), *caller = &ARRAY_LAST(state->calls);
    bool is_part = trace->traits[function] & TRAIT_PART;
    bool may_be_jump = is_part && event_kind(in->events[i]) == EVENT_ENTER && !in->is_lead_in;
    if (may_be_jump && !state->has_calls)
        state->opening_part = trace->identities[function];
    if (may_be_jump && state->has_exit && is_head_of(trace, state->exited, function)) {
        state->out.events[state->exit_index] = event_of(EVENT_NOTHING, 0);
        state->is_unsure |= (state->exited & IS_FROM_LEAD_IN) != 0;
        ARRAY_PUSH(state->calls, function);
        return false;
    }
    if (is_part && is_head_of(trace, *caller, function)) {
        *caller |= HAD_PART;
        ARRAY_PUSH(state->calls, function | IS_FOLDED);
        return false;
    }
    ARRAY_PUSH(state->calls, function | (in->is_lead_in ? IS_FROM_LEAD_IN : 0));
    return true;
}

static void take_event(struct part_state *state, const struct trace *trace, const struct batch *in,
                       size_t i) {
    uint32_t event = in->events[i];
    // The runtime may have to work before it can record the entry of the part.
    bool is_between = event_kind(event) == EVENT_STALL || event_kind(event) == EVENT_NOTHING;
    bool stays = true, may_jump = false;
    if (event_enters(event)) {
        stays = enter(state, trace, in, i);
    } else if (event_leaves(event)) {
        uint32_t call = state->exited = state->calls.items[--state->calls.count];
        stays = !(call & IS_FOLDED);
        may_jump = event_kind(event) == EVENT_EXIT && !(call & HAD_PART) &&
                   trace->traits[event_function(call)] & TRAIT_HEAD;
        state->exit_index = state->out.count;
    }
    state->has_exit = may_jump || (state->has_exit && is_between);
    state->has_calls |= !in->is_lead_in && !is_between;
    if (stays)
        stage_copy_event(&state->out, in, i);
}

// Leaves in the output only the events that were held back.
static void keep_held_events(struct part_state *state) {
    struct batch *out = &state->out;
    size_t end = out->count;
    out->count = 0;
    for (size_t i = state->exit_index; state->has_exit && i < end; i++)
        stage_copy_event(out, out, i);
    state->exit_index = 0;
}

bool parts_apply(struct part_state *state, const struct trace *trace, const struct batch *in,
                 batch_sink *sink, void *context) {
    struct batch *out = &state->out;
    if (in->is_lead_out && state->has_exit) {
        state->closing_head = trace->identities[event_function(state->exited)];
        state->has_exit = out->is_first = false;
        if (!sink(context, out))
            return false;
        out->count = 0;
    }
    size_t held = out->count;
    stage_start_output(out, in);
    out->count = held;
    if (!state->calls.count)
        ARRAY_PUSH(state->calls, FUNCTION_ROOT);
    ARRAY_RESERVE(state->calls, state->calls.count + in->count + 1);
    for (size_t i = 0; (i = take_plain_calls(state, trace->traits, in, i)) < in->count; i++)
        take_event(state, trace, in, i);

    state->has_exit &= !in->is_last;
    struct batch ready = *out;
    ready.count = state->has_exit ? state->exit_index : out->count;
    bool goes_on = sink(context, &ready);
    keep_held_events(state);
    return goes_on;
}

bool parts_meet(const struct part_state *front, const struct part_state *back) {
    return !back->is_unsure && !(front->closing_head && front->closing_head == back->opening_part);
}

void parts_free(struct part_state *state) {
    stage_free_output(&state->out);
    free(state->calls.items);
}
