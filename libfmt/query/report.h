// What every output is made from: open dumps, their names, and the user's filters.
#pragma once

#include "libfmt/query/filter.h"
#include "libfmt/symbols/rows.h"

// Under the sampled clock, a call that saw fewer ticks than this may have had any shorter length.
enum { MIN_RESOLVED_TICKS = 2 };

struct report_options {
    struct filter_options filter;
    struct symbol_options symbols;
    bool raw_times;
    void (*progress)(uint64_t done, uint64_t total); // may be NULL; ends with done == total
};

struct thread_list {
    const uint32_t *indices;
    size_t count;
};

// Must not move while it is open.
struct report {
    struct dump dump;
    struct symbols *symbols;
    struct filter filter;
    struct thread_list threads; // the filter's; a caller may narrow it for a while
    struct report_options options;
    struct messages *messages;
    struct findings findings;
    uint64_t end_ns; // of the latest event that was read, before the filters
    bool *was_read;  // for each thread, so that nothing is found twice
    struct rows rows[NAME_STYLES];
};

// Close the report even after a failure.
bool report_open(struct report *report, const char *const *paths, size_t path_count,
                 const struct report_options *options, struct messages *messages);
void report_close(struct report *report);

// Passes the filtered batches of `threads` to the sink. Returns false if the sink did.
bool report_read(struct report *report, batch_sink *sink, void *context);

// For a caller that decodes by itself: what the filters leave of a batch.
const struct batch *report_filter(struct report *report, struct filter_state *state,
                                  const struct batch *batch);

// Takes the progress line away, so that output can follow.
void report_hide_progress(const struct report *report);

const struct rows *report_rows(struct report *report, enum name_style style);

const struct thread *report_thread(const struct report *report, size_t index);

// These return clean text, which the caller frees.
char *report_command(const struct report *report);
char *thread_title(const struct thread *thread);
char *process_title(const struct process *process);
