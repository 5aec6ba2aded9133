// Saves a snapshot for each stall, up to a limit. Each is made by a child of `record`, so that the
// recorder goes on taking blocks meanwhile.
#pragma once

#include <sys/types.h>

#include "cli/record/policy/stalls.h"

// Starts zeroed but for the first three.
struct snapshots {
    const char *dump_path;
    struct name_rules *rules;
    const struct held_modules *held;

    ARRAY(struct stall) waiting;
    ARRAY(pid_t) jobs;
    struct stall last;      // that was given a snapshot
    uint64_t last_taken_ns; // when that was begun; UINT64_MAX while it waits
    size_t asked, started;
    size_t last_number; // in the name of a file
};

// A stall that overlaps the last one, and is in its snapshot, gets none of its own: threads that
// wait for one lock, or a watched call inside another, are one event.
void snapshots_ask(struct snapshots *snapshots, const struct stall *stall);

bool snapshots_are_over(const struct snapshots *snapshots);

// Reaps the jobs that have ended, and returns whether a new one can be started.
bool snapshots_can_start(struct snapshots *snapshots);

void snapshots_start_one(struct snapshots *snapshots);

void snapshots_free(struct snapshots *snapshots);
