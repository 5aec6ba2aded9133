// Compresses and appends the blocks that a process's threads have handed over.
#pragma once

#include "cli/record/recorder/placement.h"
#include "cli/record/run_dump.h"
#include "cli/record/watch/processes.h"

struct handed_block {
    struct spool_block *block;
    uint64_t first_event;
};

// Starts zeroed but for `dump` and `control`.
struct block_writer {
    struct run_dump *dump;
    const struct control *control;
    struct placement placement;
    ARRAY(struct handed_block) handed;
    uint64_t unchecked_bytes; // written since the room was looked at
    double block_ns;          // the CPU time that a block has taken lately; 0 before the first
};

// With less room than this, threads write their own frames. Those then come in order, so that a
// dump which is cut short has no holes.
enum { SCARCE_ROOM_BYTES = 8 << 20 };

// Tells the threads whether to hand their blocks over. Returns the room that it found.
struct run_dump_room block_writer_offer(struct block_writer *writer);

// Returns how many it wrote.
size_t block_writer_visit(struct block_writer *writer, struct watched_process *process);

void block_writer_free(struct block_writer *writer);
