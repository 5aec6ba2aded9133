// The read path of every report: a selection's events, decoded and filtered.
#pragma once

#include "libfmt/query/selection.h"
#include "libraw/reader/events.h"
#include "libraw/reader/stretch.h"

// What reading a trace has turned up so far. One log serves all the passes of a command, and counts
// what is wrong with a thread only once.
struct read_log {
    struct messages *messages;
    void (*progress)(uint64_t done, uint64_t total); // may be NULL; ends with done == total
    struct findings findings;
    uint64_t end_ns; // of the latest event that was read, before the filters
    bool *was_read;  // for each thread
};

void read_log_init(struct read_log *log, const struct trace *trace, struct messages *messages);
void read_log_free(struct read_log *log);

// Takes over what was found in reading these threads.
void read_log_take_findings(struct read_log *log, const uint32_t *threads, size_t count,
                            struct findings *findings);

void read_log_show_progress(const struct read_log *log, uint64_t done, uint64_t total);

// Takes the progress line away, so that output can follow.
void read_log_hide_progress(const struct read_log *log);

static inline uint64_t batch_end_ns(const struct batch *batch) {
    return batch->count ? batch->time_ns[batch->count - 1] : 0;
}

typedef ARRAY(struct stretch) stretch_array;

// What has to be read of each selected thread. The caller frees the items.
stretch_array selection_stretches(const struct trace *trace, const struct selection *selection,
                                  uint64_t *event_count);

// Passes the selected threads' batches to the sink, one thread after another. Returns false if the
// sink did. For a result that can be merged, portions.h is faster.
bool selection_read(const struct trace *trace, const struct selection *selection,
                    struct read_log *log, batch_sink *sink, void *context);

// Reads only the end of a thread, as far as it is selected, and then longer and longer ends, until
// `is_enough` or all has been read. Each try starts with a batch that `is_first`.
void selection_read_end(const struct trace *trace, const struct selection *selection,
                        uint32_t thread, struct read_log *log, batch_sink *sink,
                        bool (*is_enough)(void *context), void *context);

// Reads one thread on demand, for a caller that follows several side by side.
struct cursor;

struct cursor *cursor_open(const struct trace *trace, const struct selection *selection,
                           uint32_t thread, struct read_log *log, batch_sink *sink, void *context);

// Passes some more to the sink. Returns false if there is no more.
bool cursor_advance(struct cursor *cursor);

void cursor_close(struct cursor *cursor);
