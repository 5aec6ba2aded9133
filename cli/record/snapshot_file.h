// Saves a live dump as it stands, with names, to a file of its own. That appears only once it is
// whole.
#pragma once

#include "cli/record/naming.h"

#define SNAPSHOT_SUFFIX ".snapshot-"

struct snapshot_file {
    const char *dump_path;
    struct path path;                // if it is empty, it becomes DUMP.snapshot-N
    size_t number;                   // the least N; an earlier snapshot is never replaced
    struct name_rules *rules;        // or NULL
    const struct held_modules *held; // or NULL

    uint64_t kept_since_ns; // CLOCK_MONOTONIC; 0 if nothing had been dropped
    uint64_t size;
};

size_t snapshot_file_free_number(const char *dump_path, size_t least);

bool snapshot_file_save(struct snapshot_file *file, struct messages *messages);
