// What one thread did since the last CPU record was written: its changes of state and its samples.
#pragma once

#include <stdbool.h>

#include "libraw/base/memory.h"
#include "libraw/format/cpu_record.h"

enum { TASK_NAME_BYTES = 16 };

// Whether the thread's process was recording during the stretch that is being read.
enum track_mode { TRACK_ON, TRACK_SWITCHING, TRACK_OFF };

struct track_event {
    uint64_t time_ns;
    uint32_t code; // an enum cpu_code, where an entry is a place of the code map
};

// Starts zeroed but for the first group of fields.
struct cpu_track {
    uint32_t number; // unlike a tid, it is never used again
    uint32_t pid, tid;
    char name[TASK_NAME_BYTES], process_name[TASK_NAME_BYTES];
    enum track_mode mode;
    bool infers_kernel; // the kernel drops the samples that fall in its own code
    uint64_t last_ns;   // of the latest event; no later one is earlier

    enum cpu_activity activity;
    uint32_t first_state, state; // as the record gives them, before and after the events
    ARRAY(struct track_event) events;
    bool has_ended;

    // For inferring the kernel's samples:
    uint64_t unsampled_from_ns; // the last sample, or the start of this turn on the CPU
    bool is_turn_sampled;
    int64_t owed_ns; // running time, less a period for each sample
};

void track_set_activity(struct cpu_track *track, enum cpu_activity activity, uint64_t time_ns);
void track_set_mode(struct cpu_track *track, enum track_mode mode, uint64_t time_ns);
void track_add_sample(struct cpu_track *track, uint32_t code, uint64_t time_ns);

// Adds the kernel's samples that are overdue for a running thread. Call it before writing a record.
void track_catch_up(struct cpu_track *track, uint64_t time_ns);
