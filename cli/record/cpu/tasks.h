// The run's processes and threads, kept up to date from the kernel's records.
#pragma once

#include "cli/record/cpu/code_map.h"
#include "cli/record/cpu/perf_rings.h"
#include "cli/record/cpu/track.h"

struct recording_state {
    bool is_recording;
    uint32_t switches; // changes whenever recording is turned on or off
};

typedef struct recording_state state_source(void *context, uint32_t pid);

struct task_process {
    uint32_t pid;
    char name[TASK_NAME_BYTES];
    address_space mappings;
    struct recording_state state; // when it was last asked for
    enum track_mode mode;
    size_t live_threads;
};

struct cpu_use {
    uint32_t tid;     // of the thread that is running there, or 0
    uint64_t last_ns; // of its ring's latest record
};

// Starts zeroed but for `code`'s settings and `infers_kernel`.
struct tasks {
    struct code_map code;
    bool infers_kernel;
    ARRAY(struct task_process) processes;
    ARRAY(struct cpu_track) tracks;
    struct index_map processes_by_pid, tracks_by_tid; // of those that are alive
    ARRAY(struct cpu_use) cpus;
    uint32_t last_number;
    uint64_t written_ns; // nothing can be added before this time
    uint64_t lost_records, loss_began_ns;
};

// Takes the rings' records, which all come after `from_ns`.
void tasks_update(struct tasks *tasks, const struct perf_rings *rings, uint64_t from_ns,
                  state_source *state_of, void *context);

// Call it once the tracks have been written.
void tasks_forget_ended(struct tasks *tasks);

void tasks_free(struct tasks *tasks);
