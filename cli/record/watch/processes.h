// The processes that are recording, each known by its spool.
//
// No step costs more because other processes exist, except listing the folder, and that is done
// the less often the longer it takes.
#pragma once

#include "libraw/base/index_map.h"
#include "libraw/store/control.h"
#include "libraw/store/spool_reader.h"

enum { LEAST_CHECK_NS = 100000000 }; // between two checks of whether a process lives

struct watched_process {
    struct spool spool;
    char *name; // of the spool
    uint64_t name_hash, key;
    uint32_t pid;
    uint32_t listing; // the last one that had it
    uint64_t found_ns, next_check_ns;
    bool seems_dead;
    struct watched_process *next_caller;

    uint32_t unread_id;         // the first catalog entry that has not been looked at
    index_array function_of_id; // in known_functions, if those are needed; else NO_INDEX
    byte_array is_skip_posted;  // for each id
    uint32_t unposted_id;       // all skips below it have been posted
    uint32_t samples_seen;      // of its paused threads
    uint64_t sampled_ns, sampled_cpu_ns;
};

// For a spool of version 2 or later. An idle process obeys an order before its next call, as of the
// time that it was given.
static inline bool process_is_recording(const struct watched_process *process,
                                        struct control_order order) {
    const struct spool_header *header = process->spool.header;
    return header->obeyed_orders == order.count ? header->is_recording : order.starts;
}

// Starts zeroed but for `dump_path`, and `access` if that is more than reading.
struct processes {
    const char *dump_path;
    enum spool_access access;
    ARRAY(struct watched_process *) all;
    struct index_map by_name, by_pid; // to an index in `all`; of equal pids, the newest
    struct watched_process *by_caller_bit[CALLER_BITS];
    uint64_t callers[CALLER_BITS / 64]; // the bits of those that are to be visited
    uint32_t listing;
};

typedef void process_visitor(void *context, struct watched_process *process);

// Lists the folder, and forgets the processes whose spools are gone. New ones count as callers.
void processes_refresh(struct processes *processes, uint64_t now_ns);

// For a single look: lists the folder, and leaves out the dead.
void processes_list_living(struct processes *processes);

// Passes on each process that has rung the doorbell, and a few others.
void processes_visit_callers(struct processes *processes, struct control_page *page,
                             process_visitor *visit, void *context);

// Returns NULL if none has that pid.
struct watched_process *processes_find(const struct processes *processes, uint32_t pid);

// Checks the processes whose turn it is, and passes on, then forgets, those that have died. Returns
// when to ask again.
uint64_t processes_find_dead(struct processes *processes, uint64_t now_ns, process_visitor *on_dead,
                             void *context);

// Maps what the spool has gained, if that is a block or a catalog. It may move them all.
void process_follow_growth(struct watched_process *process);

void processes_forget(struct processes *processes, struct watched_process *process);
void processes_free(struct processes *processes);
