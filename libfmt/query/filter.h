// The one set of filters, between the reader and every report: batches in, batches out.
#pragma once

#include "libfmt/symbols/symbols.h"
#include "libraw/reader/events.h"

// Starts zeroed. Patterns are globs.
struct filter_options {
    text_array focus, exclude, hide, hide_files, hide_modules;
    text_array threads; // ids or names
    index_array pids;
    bool keeps_callers; // --focus only marks its functions, for a report on who calls them
    bool has_window;
    uint64_t from_ns, to_ns;
};

enum { RULE_FOCUS = 1, RULE_EXCLUDE = 2, RULE_HIDE = 4 };

struct filter {
    const struct dump *dump;
    uint8_t *rules; // for each function; NULL if there are no patterns
    bool has_focus, has_window;
    uint64_t from_ns, to_ns;
    index_array threads; // those that pass
};

// Warns of whatever matches nothing.
void filter_build(struct filter *filter, const struct filter_options *options,
                  const struct dump *dump, struct symbols *symbols, struct messages *messages);
void filter_free(struct filter *filter);

struct open_entry {
    uint32_t event;
    uint64_t extra;
};

struct window_state {
    enum { BEFORE_WINDOW, IN_WINDOW, AFTER_WINDOW } phase;
    ARRAY(struct open_entry) entries;
    index_array spans;
    uint64_t time_ns, work_ns; // of the last event
    struct batch out;
};

struct rule_state {
    byte_array calls, spans; // the fate of each open one
    size_t focused, excluded, visible, shown;
    struct batch out;
};

// Follows one thread at a time. Starts zeroed.
struct filter_state {
    struct window_state window;
    struct rule_state rules;
};

// The result is valid until the next call, and as long as `batch`.
const struct batch *filter_apply(const struct filter *filter, struct filter_state *state,
                                 const struct batch *batch);

void filter_state_free(struct filter_state *state);
