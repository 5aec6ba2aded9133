// The first pass over a dump: finds its records, and what is damaged or missing among them.
#pragma once

#include "libraw/reader/records.h"

// Writers count the frames that they append, and state the count in run and process records.
struct frame_tally {
    uint32_t run; // or NO_INDEX
    uint64_t seen, missing;
    bool is_stated;
    ARRAY(struct damage) torn; // frames that their writer did not finish
    size_t first_process;
};

// Starts zeroed but for `records.dump`.
struct survey {
    struct records records;
    struct inflater inflater;
    byte_array content;
    struct frame_tally tally;
};

// The sources of one dump are surveyed between these two, oldest first.
void survey_begin_dump(struct survey *survey);
void survey_end_dump(struct survey *survey, bool has_live_folder);

// `is_live` excuses a last frame that is still being written.
bool survey_source(struct survey *survey, uint32_t source, bool is_live, struct messages *messages);

// Follows the last dump.
bool survey_cpu_records(struct survey *survey, struct messages *messages);

// Orders the tables, and frees the survey.
void survey_finish(struct survey *survey);
