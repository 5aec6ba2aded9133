// The control page, DUMP.live/control: one page for the whole run, which every recording process,
// the recorder and `fprof ctl` map shared. All zeros means no recorder and no order.
//
// Other processes write it, so no value in it may be trusted as an index or a size.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define CONTROL_FILE "/control"

enum { GATE_OFFSET_STEP = 8, CALLER_BITS = 512 };

struct control_page {
    // Every hook adds this to its gate, so a change sends all threads down the slow path.
    _Atomic uint64_t gate_offset;
    _Atomic uint64_t order;        // twice the count of orders, plus 1 if the last was a start
    _Atomic uint64_t order_ns;     // CLOCK_MONOTONIC
    _Atomic uint32_t takes_blocks; // a recorder writes the blocks that threads hand over
    _Atomic uint32_t may_skip;     // it wants samples from paused threads, and may post skips

    // On a cache line that the hooks do not read.
    _Alignas(64) _Atomic uint32_t doorbell;
    _Atomic uint32_t recorder_sleeps;
    _Atomic uint32_t joins; // grows when a process joins, and so when there is a new spool
    _Atomic uint64_t callers[CALLER_BITS / 64]; // see control_ring_from

    // A recorder that takes the kernel's samples writes them in batches, or when it is asked to.
    _Atomic uint32_t holds_samples, flushes_asked, flushes_done;
};

struct control {
    struct control_page *page; // NULL if there is none
    bool is_writable;
    uint64_t inode;
};

// Maps the page, over the page-aligned `at` unless that is NULL, and creates it if need be. A
// process makes its spool first. One that may not write the page maps it read-only. Returns 0 or a
// negative errno; `at` is then as it was.
int control_join(struct control *control, const char *dump_path, void *at);

// Tells the recorder of a new spool. control_join does so itself.
void control_announce(const struct control *control);

// Whether the page is still the one in the folder. If that was removed, join again.
bool control_is_current(const struct control *control, const char *dump_path);

// Maps the page of a run that is under way, for writing. Returns 0 or a negative errno.
int control_open(struct control *control, const char *dump_path);

// Unmaps a page that was mapped with no `at`.
void control_close(struct control *control);

void control_move_gate(const struct control *control);

// Tells the recorder that there is work. It makes a system call only if the recorder sleeps.
void control_ring(const struct control *control);

// Also sets bit `process_key % CALLER_BITS` of `callers`, so that the recorder need not look at
// every spool.
void control_ring_from(const struct control *control, uint64_t process_key);

// Sleeps until the doorbell no longer reads `seen`, a signal comes, or the time is up. Read the
// doorbell, then look for work, then wait.
void control_wait(const struct control *control, uint32_t seen, uint64_t timeout_ns);

struct control_order {
    uint32_t count; // 0 until the first order
    bool starts;    // rather than stops
    uint64_t time_ns;
};

// Returns the count that a process puts in its spool once it has obeyed.
uint32_t control_give_order(const struct control *control, bool starts);

struct control_order control_last_order(const struct control_page *page);

// For a reader, which may not write the page. With no page there is no order.
struct control_order control_peek_order(const char *dump_path);
