// What the recorder decides as the run goes: which functions to skip, and when to take a snapshot.
//
// Both are decided from the frames in the dump, whoever wrote them, and from what the spools show
// of threads that write none: the blocks of quiet threads, and the samples of paused ones.
#pragma once

#include "cli/record/name_rules.h"
#include "cli/record/run_dump.h"
#include "cli/record/watch/catalogs.h"

// Returns NULL if the options ask for none of this.
struct policy *policy_new(struct name_rules *rules, struct run_dump *dump,
                          struct held_modules *held);

// An entry_visitor on the policy, which must see every entry of every catalog.
void policy_note_entry(void *context, struct watched_process *process, struct catalog_view catalog,
                       uint32_t id);

// The recorder has written blocks, and each took that much CPU time.
void policy_note_blocks(struct policy *policy, double block_ns);

// For a process that is new, or has rung the doorbell.
void policy_visit(struct policy *policy, struct watched_process *process);

struct policy_view {
    struct processes *processes;
    struct catalogs *catalogs;
    const struct control *control;
};

// Returns when it wants its next turn.
uint64_t policy_take_turn(struct policy *policy, struct policy_view view);

// Looks at all that it has not seen, for the sake of --snapshot-if.
void policy_take_last_turn(struct policy *policy, struct policy_view view);

struct snapshots *policy_snapshots(struct policy *policy);

// Takes NULL too.
void policy_free(struct policy *policy);
