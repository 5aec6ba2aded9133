// The ledger: a page in DUMP.live that all writers of a dump map shared, to keep its books.
//
// No writer ever waits for another, and any may die between two steps. All zeros is a new ledger.
// It is stored data, since readers need it to find the segments of a run that was killed. Guests
// cannot write the dump's ledger, and have one of their own.
#pragma once

#include <stdatomic.h>

#include "libraw/config/settings.h"
#include "libraw/os/process_life.h"
#include "libraw/store/live_folder.h"

#define LEDGER_NAME "ledger"

#define LEDGER_OPEN UINT32_C(0)
#define LEDGER_CLOSED UINT32_MAX

enum { MAX_SEGMENTS = 32 };

struct ledger {
    _Atomic uint32_t state;    // open, closed, or the pid of a process that is closing the run
    _Atomic uint32_t is_stray; // a process of the run found the dump removed, and began a new one

    // Who keeps the run going without having a spool: `record`, or the process that is starting it.
    struct process_fingerprint holder;
    _Atomic uint32_t has_holder, holder_sweeps;

    _Atomic uint64_t frames;            // appended to the dump itself; never too high
    _Atomic uint64_t appends_under_way; // one that was torn stays counted
    _Atomic uint64_t whole_until;       // no torn frame starts before this offset
    _Atomic uint64_t rescued_inode;     // of the removed dump whose frames were last copied back

    _Atomic uint32_t live_spools;       // at the last sweep of them all
    _Atomic uint32_t turns_since_sweep; // starts and exits of processes

    _Atomic uint32_t is_set_up; // the next two fields are
    struct keep_last keep_last;
    uint32_t segment_shelf;
    _Atomic uint64_t oldest_segment, newest_segment;
    _Atomic uint64_t dropped_before_ns;
    _Atomic uint64_t newest_start_ns;
    _Atomic uint64_t
        segment_end_ns[2 * MAX_SEGMENTS]; // the last append, by number modulo the length
};

// Maps the shelf's ledger, which it creates if need be, and keeps it open. Returns 0 or an error.
int ledger_join(struct ledger **ledger, const struct live_folder *folder, enum shelf shelf);

// Stands in where the file cannot be had. Forked children share it. NULL when out of memory.
struct ledger *ledger_in_memory(void);

void ledger_unmap(struct ledger *ledger);

// Copies the shelf's ledger. On an error the copy is a new ledger.
int ledger_read(struct ledger *copy, const struct live_folder *folder, enum shelf shelf);

// Calls off a closing that is under way. Returns false if it is too late for that.
bool ledger_keep_open(struct ledger *ledger);

enum life ledger_holder_life(const struct ledger *ledger);
