// Saves a live dump as it stands, spools and segments included, as an ordinary dump. It only reads
// the run's files and takes no lock, so no process of the run waits for it.
//
// The file appears at its target whole or not at all. Errors are negative errnos.
#pragma once

#include "libraw/format/encoder.h"
#include "libraw/store/segments.h"

int snapshot_save(const char *dump_path, const char *target, struct encoder *encoder);

// The same in two steps, of which the first fixes the moment and the second does the bulk.
struct snapshot {
    struct path target, draft;
    int fd; // of the draft
    uint64_t size;
    int error;
    struct snapshot_part {
        int fd;
        uint64_t size;
    } parts[1 + SEGMENT_SETS * MAX_SEGMENTS];
    size_t part_count;
    uint8_t *spooled; // frames, which go last since they have the last word on each process
    size_t spooled_size, spooled_capacity;
};

// Unless it fails, one of the functions below must follow.
int snapshot_begin(struct snapshot *snapshot, const char *dump_path,
                   const struct live_folder *folder, const char *target, struct encoder *encoder);

int snapshot_finish(struct snapshot *snapshot);

// Closes the descriptors, when a process that has copies and shares the memory will finish it.
void snapshot_leave(const struct snapshot *snapshot);
