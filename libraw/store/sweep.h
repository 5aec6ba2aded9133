// One pass over a run's spools, which appends those of dead processes to the dump and removes them.
#pragma once

#include "libraw/store/dump_file.h"
#include "libraw/store/spool_export.h"

struct sweep {
    struct dump_file *file;
    struct encoder *encoder;
    const struct death *death; // may be NULL
    bool sees_all;             // a process that is out of sight has ended
    bool stops_at_life;

    uint32_t live_count; // a spool that this process may not remove counts too
    bool has_leftovers;  // events that the dump had no room for
    bool found_own;      // this process's own spool, from before an exec
};

void sweep_all(struct sweep *sweep);

// Returns whether the spool is gone.
bool sweep_one(struct sweep *sweep, const struct file_place *place);
