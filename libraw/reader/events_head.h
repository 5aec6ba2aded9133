// The head of a frame of events, checked against the format's limits.
#pragma once

#include "libraw/format/lows.h"
#include "libraw/reader/dump.h"
#include "libraw/reader/unpacker.h"

// 146 years: far above any real clock, and low enough that no sum of times overflows.
#define MAX_TIME_NS (UINT64_C(1) << 62)

enum { RECENT_BITS = 12 };

// Starts zeroed, and serves all frames of one dump. Strings point into the record.
struct events_head {
    uint64_t process_key;
    uint32_t pid, thread_key, tid, track_pid, track_tid;
    const char *process_name, *thread_name, *track_name;
    uint64_t cpu_ns, wall_ns;
    uint32_t clock_source, tick_ns, hook_cost;
    uint64_t scale, start_ns, alive_ns, first_event;
    uint32_t event_count, escapes_size, marks_size;
    uint32_t depth;
    bool has_lows; // the first release did not store them
    struct frame_lows lows;
    ARRAY(uint32_t) modules;
    ARRAY(uint32_t) functions;         // for each entry code, less FIRST_ENTRY_CODE
    ARRAY(uint32_t) stack;             // the innermost functions
    ARRAY(struct stored_span) spans;   // with functions for ids
    uint32_t recent[1 << RECENT_BITS]; // functions by a hash of their place; 0 for none
};

// `growing` is `dump` while it is being opened, and gains the modules and functions that are new.
// Later it is NULL, and an unknown one makes the head invalid.
bool events_head_unpack(struct events_head *head, struct unpacker bytes, const struct dump *dump,
                        struct dump *growing);

// Returns the module's index, or NO_INDEX.
uint32_t module_unpack(struct unpacker *bytes, const struct dump *dump, struct dump *growing);

// Returns the function's index, or NO_INDEX if there are too many.
uint32_t function_add(struct dump *dump, uint32_t module, uint64_t address);

// The same for a span. `packed` is its category and its name, each ending in a zero.
uint32_t span_add(struct dump *dump, const void *packed, size_t size);

void events_head_free(struct events_head *head);
