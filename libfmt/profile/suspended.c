#include "libfmt/profile/suspended.h"

static void end_call(struct suspended_calls *calls, const struct partial_call *call) {
    if (!call->length.row)
        return;
    if (call->origin == ORIGIN_HERE)
        lengths_add(calls->lengths, &call->length);
    else if (call->origin == ORIGIN_UNKNOWN)
        calls->lengths->uncounted_ns[call->length.row] += call->length.work_ns;
    else
        calls->sequels.items[call->origin - 1].length = call->length;
}

// Takes out the call that waits under the key, if there is one.
static struct partial_call release(struct suspended_calls *calls, struct call_key key) {
    uint32_t index = index_map_get(&calls->held_by_key, key.scope, key.number);
    if (index == NO_INDEX)
        return (struct partial_call){0};
    struct partial_call call = calls->held.items[index].call;
    calls->held.items[index] = (struct held_call){.next_free = calls->first_free};
    calls->first_free = index + 1;
    index_map_remove(&calls->held_by_key, key.scope, key.number);
    return call;
}

static void hold(struct suspended_calls *calls, struct call_key key, struct partial_call call) {
    if (!calls->first_free) {
        ARRAY_PUSH(calls->held, (struct held_call){0});
        calls->first_free = (uint32_t)calls->held.count;
    }
    uint32_t index = calls->first_free - 1;
    calls->first_free = calls->held.items[index].next_free;
    calls->held.items[index] = (struct held_call){call, key, 0};
    index_map_add(&calls->held_by_key, key.scope, key.number, index);
}

// Another function under the same key means that the held call has ended unseen.
static struct partial_call go_on(struct suspended_calls *calls, struct partial_call held,
                                 struct call_length start) {
    if (held.length.row == start.row)
        return held;
    end_call(calls, &held);
    return (struct partial_call){start, ORIGIN_UNKNOWN};
}

struct partial_call suspended_resume(struct suspended_calls *calls, struct call_key key,
                                     struct call_length start) {
    struct partial_call held = release(calls, key);
    uint32_t index = (uint32_t)calls->sequels.count;
    // Earlier portions hold at most one call under a key, so only the first to ask can get it.
    if (held.length.row || !key.number ||
        index_map_add(&calls->sequels_by_key, key.scope, key.number, index) != index)
        return go_on(calls, held, start);
    ARRAY_PUSH(calls->sequels, (struct sequel){.resumed = key, .length = start});
    return (struct partial_call){start, index + 1};
}

void suspended_leave(struct suspended_calls *calls, struct call_key key, struct partial_call call) {
    if (key.number) {
        struct partial_call unseen = release(calls, key);
        end_call(calls, &unseen);
    }
    if (key.number && call.origin != ORIGIN_UNKNOWN)
        hold(calls, key, call);
    else
        end_call(calls, &call);
}

void suspended_merge(struct suspended_calls *into, struct suspended_calls *from) {
    ARRAY_EACH(held, from->held) {
        if (held->call.origin != ORIGIN_HERE) {
            from->sequels.items[held->call.origin - 1].length = held->call.length;
            from->sequels.items[held->call.origin - 1].suspended = held->key;
        }
    }
    // All take their beginnings first: one may be suspended under the key that another resumes.
    AUTO_FREE struct partial_call *calls = allocate_zeroed(from->sequels.count, sizeof *calls);
    for (size_t i = 0; i < from->sequels.count; i++) {
        struct call_length rest = from->sequels.items[i].length, start = rest;
        start.work_ns = 0;
        calls[i] = go_on(into, release(into, from->sequels.items[i].resumed), start);
        call_length_extend(&calls[i].length, rest.thread, rest.work_ns, rest.from_ns, rest.to_ns);
    }
    for (size_t i = 0; i < from->sequels.count; i++)
        suspended_leave(into, from->sequels.items[i].suspended, calls[i]);
    ARRAY_EACH(held, from->held)
        if (held->call.origin == ORIGIN_HERE)
            suspended_leave(into, held->key, held->call);
}

void suspended_finish(struct suspended_calls *calls) {
    ARRAY_EACH(held, calls->held)
        end_call(calls, &held->call);
}

void suspended_free(struct suspended_calls *calls) {
    free(calls->held.items);
    free(calls->sequels.items);
    index_map_free(&calls->held_by_key);
    index_map_free(&calls->sequels_by_key);
}
