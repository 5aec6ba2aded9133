// A trace: open dumps and the names of their functions.
//
// It never changes once it is open, so any number of selections and profiles can share it. Names
// and rows are worked out on first need, and only the thread that opened the trace may ask for
// them.
#pragma once

#include "libfmt/symbols/rows.h"

// Under the sampled clock, a call that saw fewer ticks than this may have had any shorter length.
enum { MIN_RESOLVED_TICKS = 2 };

// Must not move while it is open.
struct trace {
    struct dump dump;
    struct symbols *symbols;
    struct row_cache *row_cache;
};

// Close the trace even after a failure. `options` and `messages` must outlive it.
bool trace_open(struct trace *trace, const char *const *paths, size_t path_count,
                const struct symbol_options *options, struct messages *messages);
void trace_close(struct trace *trace);

const struct rows *trace_rows(const struct trace *trace, enum row_kind kind, enum name_style style);

// These return clean text, which the caller frees.
char *trace_command(const struct trace *trace);
char *thread_title(const struct thread *thread);
char *process_title(const struct process *process);
