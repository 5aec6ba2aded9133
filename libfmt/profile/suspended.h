// Calls that were suspended and may go on: in a coroutine, after a pause, or in the next portion of
// their thread. Each waits under a key, so that the pieces of a call add up to one length.
//
// A portion of the trace is profiled without knowing what came before it. A call that it resumes
// and does not hold itself is a *sequel*, and gets its beginning when the portions are merged.
#pragma once

#include "libfmt/profile/lengths.h"
#include "libraw/base/index_map.h"
#include "libraw/reader/batch.h"

struct call_key {
    uint32_t scope;
    uint64_t number; // 0 for no key
};

// A coroutine may go on in another thread of its process; odd keys, of spans and pauses, may not.
static inline struct call_key call_key_of_event(const struct dump *dump, const struct batch *batch,
                                                size_t i) {
    enum event_kind kind = event_kind(batch->events[i]);
    uint64_t number = kind == EVENT_RESUME || kind == EVENT_SUSPEND ? batch->extra[i] : 0;
    return (struct call_key){
        number % 2 ? batch->thread : dump->threads.items[batch->thread].process, number};
}

#define ORIGIN_HERE 0
#define ORIGIN_UNKNOWN UINT32_MAX

struct partial_call {
    struct call_length length; // of row 0 if there is no call
    uint32_t origin;           // one of the two above, or 1 more than the index of its sequel
};

struct held_call {
    struct partial_call call;
    struct call_key key;
    uint32_t next_free;
};

struct sequel {
    struct call_key resumed, suspended; // the second is no key if the call has ended
    struct call_length length;
};

// Starts zeroed but for `lengths`, which gets each call that ends.
struct suspended_calls {
    struct lengths *lengths;
    ARRAY(struct held_call) held;
    struct index_map held_by_key;
    uint32_t first_free; // 1 more than its index, or 0
    ARRAY(struct sequel) sequels;
    struct index_map sequels_by_key;
};

// What has been seen of the call that goes on here; `start` is its row, thread and time.
struct partial_call suspended_resume(struct suspended_calls *calls, struct call_key key,
                                     struct call_length start);

// The call waits under the key. With no key, it has ended.
void suspended_leave(struct suspended_calls *calls, struct call_key key, struct partial_call call);

// `from` is of the portion that follows all those in `into`.
void suspended_merge(struct suspended_calls *into, struct suspended_calls *from);

// Ends the calls that were never resumed.
void suspended_finish(struct suspended_calls *calls);

void suspended_free(struct suspended_calls *calls);
