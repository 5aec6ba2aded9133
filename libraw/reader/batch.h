// A batch: the events that a decoder makes of one frame, as parallel arrays.
#pragma once

#include "libraw/reader/dump.h"

enum event_kind {
    EVENT_ENTER,
    EVENT_EXIT,
    EVENT_RESUME,     // an entry that is not a new call; `extra` is that of its EVENT_SUSPEND, or 0
    EVENT_SUSPEND,    // an exit of a call that may go on; if `extra` is 0, its length ends here
    EVENT_ABANDON,    // an exit of a call that was open when the thread was last heard of
    EVENT_SPAN_BEGIN, // `extra` is the index of the mark with its arguments, or NO_INDEX
    EVENT_SPAN_END,
    EVENT_MARK,   // `extra` is its index
    EVENT_STALL,  // the runtime worked from `extra` until now
    EVENT_SAMPLE, // the kernel found the thread in this function; `extra` is the weight in ns
    EVENT_NOTHING,
};

// An event is its kind and, for entries and EVENT_SPAN_BEGIN, a function.
enum { EVENT_KIND_SHIFT = 28 };

_Static_assert(EVENT_ENTER == 0, "inner loops take a plain entry for its function");
_Static_assert(EVENT_EXIT == 1, "only the kinds after it have an `extra`");
_Static_assert(EVENT_ABANDON + 1 == EVENT_SPAN_BEGIN, "entries and exits come first");
_Static_assert(EVENT_NOTHING < 1 << (32 - EVENT_KIND_SHIFT) &&
                   2 * MAX_FUNCTIONS < 1 << EVENT_KIND_SHIFT,
               "an event fits 32 bits");

static inline uint32_t event_of(enum event_kind kind, uint32_t function) {
    return (uint32_t)kind << EVENT_KIND_SHIFT | function;
}

static inline enum event_kind event_kind(uint32_t event) {
    return event >> EVENT_KIND_SHIFT;
}

static inline uint32_t event_function(uint32_t event) {
    return event & ((1U << EVENT_KIND_SHIFT) - 1);
}

static inline bool event_enters(uint32_t event) {
    return event_kind(event) == EVENT_ENTER || event_kind(event) == EVENT_RESUME;
}

static inline bool event_leaves(uint32_t event) {
    return event_kind(event) <= EVENT_ABANDON && !event_enters(event);
}

struct mark_args {
    const uint8_t *at, *end;
};

struct mark {
    enum mark_code code;
    const char *category, *name;
    uint64_t id; // for an instant, its scope
    struct mark_args args;
};

struct mark_arg {
    const char *key;
    enum arg_type type;
    int64_t integer;
    double real; // finite; set for integers too
    const char *text;
};

// Returns false after the last.
bool mark_args_next(struct mark_args *args, struct mark_arg *arg);

// Where a timeline shows a thread's events.
struct track {
    uint32_t pid, tid;
    const char *name; // empty for the thread's own
};

// Starts zeroed. Strings point into `content`.
struct batch {
    uint32_t thread;
    bool is_first, is_last; // of its stretch
    // A stretch that starts in the middle of its thread has a first batch with only what is then
    // open: as it truly began, but all at one work time. Then EVENT_NOTHING has the time reached.
    bool is_lead_in;
    // One that ends in the middle has a last batch with EVENT_NOTHING, which then suspends all.
    bool is_lead_out;
    struct track track;
    size_t count, capacity;
    uint32_t *events;
    uint64_t *time_ns; // true time
    uint64_t *work_ns; // less what recording took; only differences within a thread mean anything
    uint64_t *extra;
    ARRAY(struct mark) marks;
    byte_array content;
};

void batch_reserve(struct batch *batch, size_t more);
void batch_add(struct batch *batch, uint32_t event, uint64_t time_ns, uint64_t work_ns,
               uint64_t extra);

// Moves the events from `old_count` on, so that there is room for `new_count` before them.
void batch_resize_front(struct batch *batch, size_t old_count, size_t new_count);

void batch_free(struct batch *batch);
