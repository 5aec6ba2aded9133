// The first pass over a dump: fills in its tables from the heads of the records.
#pragma once

#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"

// A file with no record this near its start is not a dump with a damaged start.
enum { MAX_LEADING_DAMAGE = 2 * MAX_RECORD_BYTES };

struct stored_name {
    uint32_t module;
    struct function_name name;
};

// Starts zeroed but for `dump`.
struct survey {
    struct dump *dump;
    struct inflater inflater;
    byte_array content;
    struct events_head head;
    struct index_map runs, processes, threads, metadata, names_by_place, notices;
    ARRAY(struct stored_name) names;
    uint32_t repeat; // how often a run has started again, as in `cat a a`
    uint32_t run;    // of the records that are being read, or NO_INDEX
    uint64_t clock_offset_ns;
};

// `is_live` excuses a last frame that is still being written.
bool survey_source(struct survey *survey, uint32_t source, bool is_live, struct messages *messages);

// Orders the tables, and frees the survey.
void survey_finish(struct survey *survey);
