// What the two timeline formats share: which events to draw, in what order, on which track.
#pragma once

#include <stdio.h>

#include "libfmt/timeline/timeline.h"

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
struct drawing {
    const struct timeline *timeline;
    byte_array out;
    bool measuring;
    void *state;
};

struct drawing_encoder {
    // `cut` says what the budget left out, or is NULL.
    void (*start)(struct drawing *, const char *cut);
    void (*start_thread)(struct drawing *, struct track_id track, uint64_t time_ns);
    void (*name_process)(struct drawing *, uint32_t pid, const char *name);
    void (*name_track)(struct drawing *, struct track_id track, const char *name);
    void (*slice)(struct drawing *, const struct slice *slice, bool begins, uint64_t time_ns);
    // `chain` is the same for the marks of one flow or async span. `is_enclosed` tells whether a
    // slice is open on the track.
    void (*mark)(struct drawing *, const struct mark *mark, struct track_id track, uint64_t time_ns,
                 uint32_t chain, bool is_enclosed);
    void (*finish)(struct drawing *);
    // What a thread's first slice of each name takes besides the name; 0 if every slice has it.
    uint32_t interning_bytes;
};

struct drawing_limits {
    uint64_t budget; // in bytes; 0 for none
    uint64_t min_duration_ns;
};

void drawing_write(const struct timeline *timeline, struct drawing_limits limits, FILE *file,
                   const struct drawing_encoder *encoder, void *state);

const char *drawing_slice_name(const struct drawing *drawing, uint32_t row);

// Calls `put` with each fact of the run, and the program's own metadata.
void drawing_each_fact(struct drawing *drawing, const char *cut,
                       void (*put)(struct drawing *, void *context, const char *key,
                                   const char *value),
                       void *context);
