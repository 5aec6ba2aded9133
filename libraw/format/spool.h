// The spool: a process's side file, mapped shared, which holds whatever has not reached the dump.
// It outlives any death of the process, and holds all that is needed to encode those events.
//
// It is a header followed by chunks that are found by offset: copies of the catalog, and the
// threads' blocks. Only a block's own thread writes to it, except for its state.
//
// A spool is stored data, so its layout never changes within a version. Version 1 lacks the part of
// the header from `obeyed_orders` on, and has padding, which is zero, for a block's state.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "libraw/format/catalog.h"

#define SPOOL_MAGIC_1 UINT64_C(0x316c6f6f70737066) // "fpspool1"
#define SPOOL_MAGIC UINT64_C(0x326c6f6f70737066)   // "fpspool2"

enum {
    RING_SLOTS = 1 << 16, // of which MAX_FRAME_EVENTS are empty when a frame begins
    MARK_HEAP_BYTES = 64 << 10,
    MAX_THREAD_BLOCKS = 4,
    SKIP_REQUEST_SLOTS = 1024,
    PAUSED_SAMPLE_SLOTS = 1024,
    PAUSED_SAMPLE_CALLS = 4096, // about how many calls one sample stands for
};

// The upper half of a slot is a catalog id or an event code, and the lower half the ticks since the
// frame's base. An empty slot has CODE_NONE, and the position at which it will next be filled.
#define SLOT_TICK_LIMIT (UINT64_C(1) << 32)

static inline uint64_t slot_for(uint64_t id) {
    return id << 32;
}

static inline uint32_t slot_id(uint64_t slot) {
    return (uint32_t)(slot >> 32);
}

struct process_facts {
    uint64_t key; // tells apart processes that share a pid
    uint32_t pid, parent_pid;
    uint32_t ending, ending_code;
    uint32_t clock_stalled;
    char name[MAX_LABEL_BYTES + 1];
    char command[MAX_PATH_BYTES + 1];
};

// What a frame says of its thread and its clock.
struct frame_facts {
    uint64_t first_event;     // how many of the thread's events precede the frame
    uint64_t start_ns;        // CLOCK_MONOTONIC at the base
    uint64_t scale;           // nanoseconds per tick
    uint64_t alive_ns;        // the thread was still recording then; may be 0
    uint64_t cpu_ns, wall_ns; // spent by the thread so far
    uint32_t thread_key, tid;
    uint32_t clock_source;
    uint32_t tick_ns; // of the sampled clock; 0 for the precise one
    uint32_t hook_cost;
    uint32_t track_pid, track_tid; // where a timeline shows the events; 0 for the real ones
    char name[MAX_LABEL_BYTES + 1];
    char track_name[MAX_LABEL_BYTES + 1];
};

struct stored_span {
    uint32_t id;
    uint32_t depth; // how many calls lie outside it
};

// Whoever writes a handed block first turns it to BLOCK_TAKEN by compare-and-swap, and to
// BLOCK_FREE only after the append. Salvage takes every block that is not free, and readers skip
// events that they have seen, so either side may die at any moment.
enum block_state {
    BLOCK_FILLING,
    BLOCK_HANDED, // full; its facts are final, and the spool's catalog has all of its ids
    BLOCK_TAKEN,
    BLOCK_FREE, // its events are in the dump; its thread empties the ring before using it again
};

struct spool_block {
    uint64_t older_block;      // offset; 0 for none
    _Atomic uint32_t revision; // odd while the block is between two frames
    _Atomic uint32_t marks_size;
    uint32_t start;    // the position of the frame's first event
    uint32_t switches; // the header's, when the thread last looked
    uint32_t retired;
    uint32_t depth, span_count; // at the start of the frame, like `spans` and `stack`
    _Atomic uint32_t state;     // an enum block_state
    struct frame_facts facts;
    struct stored_span spans[MAX_STORED_SPANS];
    _Alignas(64) _Atomic uint64_t ring[RING_SLOTS];
    uint32_t stack[MAX_STORED_STACK]; // the innermost calls, outermost first
    uint8_t marks[MARK_HEAP_BYTES];
};

struct spool_header {
    uint64_t magic;
    _Atomic uint64_t catalog_offset, catalog_size;
    _Atomic uint64_t newest_block;
    uint64_t append_start, append_end; // of a write to the dump that is under way
    uint32_t switches;                 // how often recording was turned on or off
    uint32_t growth_error;             // an errno: part of the process is in private memory
    struct process_facts process;

    _Atomic uint32_t obeyed_orders; // the control page's count, when the process last obeyed
    _Atomic uint32_t is_recording;  // rather than paused
    _Atomic uint32_t is_removed;    // by its process
    uint32_t lock_lasts;            // the process holds the file's flock for as long as it lives

    // Catalog ids of functions to skip. The recorder posts them, and the process takes them.
    _Atomic uint32_t skips_posted, skips_taken;
    _Atomic uint32_t skip_requests[SKIP_REQUEST_SLOTS];

    // Catalog ids of functions that paused threads called. The newest overwrite the oldest.
    _Alignas(64) _Atomic uint32_t paused_sample_count;
    _Atomic uint32_t paused_samples[PAUSED_SAMPLE_SLOTS];
};

#define SPOOL_HEADER_1_BYTES offsetof(struct spool_header, obeyed_orders)

_Static_assert(SPOOL_HEADER_1_BYTES == 4440 && offsetof(struct spool_block, facts) == 40 &&
                   offsetof(struct spool_block, ring) == 2688 &&
                   sizeof(struct spool_block) == 723584,
               "spools of earlier releases must stay readable");

// Returns whether the caller is now the one to write the block.
static inline bool spool_block_take(struct spool_block *block) {
    uint32_t handed = BLOCK_HANDED;
    return block->state == handed &&
           atomic_compare_exchange_strong(&block->state, &handed, BLOCK_TAKEN);
}

// Returns the next catalog id to skip, or 0. One thread at a time may ask.
static inline uint32_t spool_take_skip_request(struct spool_header *header) {
    uint32_t taken = header->skips_taken;
    if (taken == header->skips_posted)
        return 0;
    uint32_t id = header->skip_requests[taken % SKIP_REQUEST_SLOTS];
    header->skips_taken = taken + 1;
    return id;
}

static inline void spool_add_paused_sample(struct spool_header *header, uint32_t id) {
    header->paused_samples[header->paused_sample_count++ % PAUSED_SAMPLE_SLOTS] = id;
}

static inline uint32_t stored_depth(uint32_t depth) {
    return depth < MAX_STORED_STACK ? depth : MAX_STORED_STACK;
}
