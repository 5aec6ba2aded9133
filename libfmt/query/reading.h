// The read path of every report: a selection's events, decoded and filtered.
#pragma once

#include "libfmt/query/selection.h"
#include "libraw/reader/events.h"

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

// Takes the progress line away, so that output can follow.
void read_log_hide_progress(const struct read_log *log);

// Passes the selected threads' batches to the sink, one thread after another. Returns false if the
// sink did.
bool selection_read(const struct trace *trace, const struct selection *selection,
                    struct read_log *log, batch_sink *sink, void *context);

// One thread's batches on demand, for a caller that reads several threads side by side.
struct cursor;

struct cursor *cursor_open(const struct trace *trace, const struct selection *selection,
                           uint32_t thread, struct read_log *log);

// Returns NULL after the last. A batch is valid until the next call.
const struct batch *cursor_next(struct cursor *cursor);

void cursor_close(struct cursor *cursor);
