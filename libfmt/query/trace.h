// A trace: open dumps and the names of their functions.
//
// It never changes once it is open, so any number of selections and profiles can share it. Names
// and rows are worked out on first need, and only the thread that opened the trace may ask for
// them.
#pragma once

#include "libfmt/query/namesakes.h"
#include "libfmt/symbols/rows.h"

// Under the sampled clock, a call that saw fewer ticks than this may have had any shorter length.
enum { MIN_RESOLVED_TICKS = 2 };

enum trait {
    TRAIT_SKIPPED = 1, // it, or a clone or copy of it, was not recorded for the whole run
    TRAIT_PART = 2,    // a clone with only a piece of its function
    TRAIT_HEAD = 4,    // it may go on in such a piece
};

// Must not move while it is open.
struct trace {
    struct dump dump;
    struct symbols *symbols;
    const uint8_t *traits; // for each function
    // For each function, a number that just its clones and copies share. NULL if none has a trait.
    const uint32_t *identities;
    bool has_parts;
    struct namesakes namesakes;
    struct row_cache *row_cache;
};

// Close the trace even after a failure. `options` and `messages` must outlive it.
bool trace_open(struct trace *trace, const char *const *paths, size_t path_count,
                const struct symbol_options *options, struct messages *messages);
void trace_close(struct trace *trace);

const struct rows *trace_rows(const struct trace *trace, enum row_kind kind, enum name_style style);

static inline bool trace_skips(const struct trace *trace, uint32_t function) {
    return trace->traits[function] & TRAIT_SKIPPED;
}

// Clean text, which the caller frees.
char *trace_command(const struct trace *trace);
