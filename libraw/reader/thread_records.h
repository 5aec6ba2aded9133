// What frames of events add to the tables of a dump that is being opened: processes, threads,
// places of frames and the clock. records.h has the other kinds of record.
#pragma once

#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"

enum { NS_PER_MS = 1000000 };

struct stored_name {
    uint32_t module;
    struct function_name name;
};

// Starts zeroed but for `dump`. Times in the tables are since 1970 until the dump is ordered.
struct records {
    struct dump *dump;
    struct events_head head; // of the last frame of events
    struct index_map runs, processes, threads, metadata, names_by_place, notices;
    ARRAY(struct stored_name) names;
    uint32_t repeat; // how often a run has started again, as in `cat a a`
    uint32_t run;    // of the records that are being read, or NO_INDEX
    uint64_t clock_offset_ns;
    uint32_t opened_ms;     // monotonic; when the spools of this dump began to be read
    uint64_t frames_stated; // how many frames the last record says were written before it, or 0
};

// Returns the index of the process, which is added if it is new.
uint32_t records_find_process(struct records *records, uint32_t source, uint64_t key, uint32_t pid,
                              const char *name);

// Returns false if the head makes no sense.
bool records_add_events(struct records *records, uint32_t source, uint64_t offset,
                        const struct record *record);
