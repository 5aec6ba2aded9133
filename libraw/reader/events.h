// A thread's events, in batches: balanced entries and exits, and marks, in nanoseconds.
//
// Every entry has its exit, whatever happened to the program or the dump, and time never goes back.
// Spans come twice: as entries and exits that nest with the calls, for trees; and as
// EVENT_SPAN_BEGIN and EVENT_SPAN_END at their true times, for timelines.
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
    EVENT_MARK,  // `extra` is its index
    EVENT_STALL, // the runtime worked from `extra` until now
    EVENT_NOTHING,
};

// An event is its kind and, for entries and EVENT_SPAN_BEGIN, a function.
enum { EVENT_KIND_SHIFT = 28 };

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
    bool is_first, is_last; // of its thread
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
void batch_free(struct batch *batch);

// Reads one thread at a time.
struct decoder;

// With `raw_times`, work_ns keeps step with time_ns.
struct decoder *decoder_new(const struct dump *dump, bool raw_times, struct findings *findings);
void decoder_start(struct decoder *decoder, uint32_t index);

// Call it until the batch `is_last`.
void decoder_next(struct decoder *decoder, struct batch *batch);

void decoder_free(struct decoder *decoder);

// Returns whether to go on.
typedef bool batch_sink(void *context, const struct batch *batch);

// Passes the batches of the given threads to the sink, in order, and decodes ahead on another core
// meanwhile. Returns false if the sink did.
bool read_threads(const struct dump *dump, const uint32_t *threads, size_t thread_count,
                  bool raw_times, struct findings *findings, batch_sink *sink, void *context);
