// What the two timeline formats share: which events to draw, in what order, on which track.
#pragma once

#include "libfmt/writers/writers.h"

#define STALL_NAME "[fprof]"

struct track_id {
    uint32_t pid, tid;
};

// A slice is named by a row; row 0 is a stall of the runtime.
struct slice {
    uint32_t row;
    const char *category;    // NULL for a call
    const struct mark *args; // or NULL
    struct track_id track;
    uint64_t own_track; // nonzero for a span that does not nest with the calls of its thread
};

// An encoder adds bytes to `out`. While `measuring`, they are only counted, and must be no fewer
// than it will later write.
struct timeline {
    struct report *report;
    const struct rows *rows;
    byte_array out;
    bool measuring;
    void *state;
};

struct timeline_encoder {
    // `cut` says what the budget left out, or is NULL.
    void (*start)(struct timeline *, const char *cut);
    void (*start_thread)(struct timeline *, struct track_id track, uint64_t time_ns);
    void (*name_process)(struct timeline *, uint32_t pid, const char *name);
    void (*name_track)(struct timeline *, struct track_id track, const char *name);
    void (*slice)(struct timeline *, const struct slice *slice, bool begins, uint64_t time_ns);
    // `chain` is the same for the marks of one flow or async span. `is_enclosed` tells whether a
    // slice is open on the track.
    void (*mark)(struct timeline *, const struct mark *mark, struct track_id track,
                 uint64_t time_ns, uint32_t chain, bool is_enclosed);
    void (*finish)(struct timeline *);
    // What a thread's first slice of each name takes besides the name; 0 if every slice has it.
    uint32_t interning_bytes;
};

void timeline_write(struct report *report, const struct output_options *options,
                    const struct timeline_encoder *encoder, void *state);

const char *timeline_slice_name(const struct timeline *timeline, uint32_t row);

// Calls `put` with each fact of the run, and the program's own metadata.
void timeline_each_fact(struct timeline *timeline, const char *cut,
                        void (*put)(struct timeline *, void *context, const char *key,
                                    const char *value),
                        void *context);
