// A selection: the threads, the stretch of time and the calls of a trace that a report is about.
//
// It is decided once, from the user's patterns, and is plain data from then on.
#pragma once

#include "libfmt/query/options.h"
#include "libfmt/query/trace.h"

enum rule {
    RULE_FOCUS = 1,
    RULE_EXCLUDE = 2,
    RULE_DROP = 4,
    RULE_HIDE = 8,
    RULE_SKIP = 16, // its calls are hidden, whatever its other rules
    RULE_COMBINATIONS = 32,
};

struct selection {
    const uint32_t *threads; // indices into the dump's
    size_t thread_count;
    const uint8_t *rules; // for each function; NULL if none has any
    bool has_focus;       // only what lies in a function with RULE_FOCUS is selected
    bool marks_focus;     // there is a --focus, even if it selects nothing away
    bool has_drops, has_hides;
    bool has_window;
    uint64_t from_ns, to_ns; // since the dump's origin
    bool raw_times;
    const bool *is_estimated; // for each function; NULL unless the trace has CPU records
    const char *description;  // its patterns and time as options, in clean text; or NULL
};

// Warns of whatever matches nothing. Returns false after an error; free the selection either way.
bool selection_build(struct selection *selection, const struct trace *trace,
                     const struct report_options *options, struct messages *messages);
void selection_free(struct selection *selection);

// The same for other threads. It borrows from both arguments, and is not freed.
struct selection selection_of_threads(const struct selection *whole, const uint32_t *threads,
                                      size_t count);

static inline const struct thread *
selected_thread(const struct trace *trace, const struct selection *selection, size_t index) {
    return &trace->dump.threads.items[selection->threads[index]];
}
