// The spool: a process's side file, mapped shared, which holds whatever has not reached the dump.
// It outlives any death of the process, and holds all that is needed to encode those events.
//
// It is a header followed by chunks that are found by offset: copies of the catalog, and a block
// for each thread. Only a block's own thread writes to it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "libraw/format/catalog.h"

#define SPOOL_MAGIC UINT64_C(0x316c6f6f70737066) // "fpspool1"

enum {
    RING_SLOTS = 1 << 16, // of which MAX_FRAME_EVENTS are empty when a frame begins
    MARK_HEAP_BYTES = 64 << 10,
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

struct told_span {
    uint32_t id;
    uint32_t depth; // how many calls lie outside it
};

struct spool_block {
    uint64_t older_block;      // offset; 0 for none
    _Atomic uint32_t revision; // odd while the block is between two frames
    _Atomic uint32_t marks_size;
    uint32_t start;    // the position of the frame's first event
    uint32_t switches; // the header's, when the thread last looked
    uint32_t retired;
    uint32_t depth, span_count; // at the start of the frame, like `spans` and `stack`
    struct frame_facts facts;
    struct told_span spans[MAX_TOLD_SPANS];
    _Alignas(64) _Atomic uint64_t ring[RING_SLOTS];
    uint32_t stack[MAX_TOLD_STACK]; // the innermost calls, outermost first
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
};

static inline uint32_t told_depth(uint32_t depth) {
    return depth < MAX_TOLD_STACK ? depth : MAX_TOLD_STACK;
}
