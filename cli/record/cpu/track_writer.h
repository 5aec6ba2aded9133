// Turns the tracks of a stretch of time into CPU records, each of which needs no other.
#pragma once

#include "cli/record/cpu/code_map.h"
#include "cli/record/cpu/track.h"
#include "libraw/store/salvage.h"

// Starts zeroed but for the first group of fields, which the caller sets before each stretch.
struct track_writer {
    const struct code_map *code;
    uint64_t from_ns, to_ns;
    struct encoder *encoder;
    frame_sink *sink;
    void *context;

    // The record that is being made:
    struct index_map modules, entries;
    byte_array packed_modules, packed_entries, packed_tracks, body;
    size_t track_count, event_count;
};

// Takes the track's events, which leaves it ready for the next stretch.
void track_writer_add(struct track_writer *writer, struct cpu_track *track);

// Writes what has been added.
void track_writer_flush(struct track_writer *writer);

void track_writer_free(struct track_writer *writer);
