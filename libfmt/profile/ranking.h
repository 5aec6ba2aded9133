// The table behind `top` and csv: its columns, and its lines in order.
#pragma once

#include "libfmt/profile/profile.h"

enum column {
    COLUMN_SELF,
    COLUMN_SELF_PERCENT,
    COLUMN_TOTAL,
    COLUMN_TOTAL_PERCENT,
    COLUMN_CALLS,
    COLUMN_AVG,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_P50,
    COLUMN_P90,
    COLUMN_P99,
    COLUMN_WHEN,
    COLUMN_THREAD,
    COLUMN_LEAST,
    COLUMN_MEAN,
    COLUMN_GREATEST,
    COLUMN_CPU,
    COLUMN_FILE,
    COLUMN_MODULE,
    COLUMN_NAME,
    COLUMNS,
};

enum column_type { TYPE_COUNT, TYPE_TIME, TYPE_CALL_TIME, TYPE_PERCENT, TYPE_TEXT };

extern const struct column_spec {
    const char *name;
    enum column_type type;
    const char *help;
} column_specs[COLUMNS];

enum grouping { BY_FUNCTIONS, BY_FILES, BY_MODULES, BY_THREADS, BY_PROCESSES, GROUPINGS };

struct ranking_options {
    enum grouping grouping;
    enum column sort;
    bool adds_to_default;    // rather than `columns` being all that is shown
    bool compares_processes; // least, mean and greatest are among the default columns
    size_t column_count;
    enum column columns[COLUMNS];
};

struct ranked_line {
    uint64_t values[COLUMNS]; // for a percentage, its part; for COLUMN_WHEN, the start
    char *texts[COLUMNS];     // clean; for columns of TYPE_TEXT
    uint32_t function;        // the first in the line, or FUNCTION_ROOT
    bool is_unresolved;       // its self time is mostly below what the clock can tell
    uint8_t estimates;
};

struct ranking {
    const struct trace *trace;
    const struct selection *selection;
    size_t column_count;
    enum column columns[COLUMNS]; // COLUMN_NAME is among them
    ARRAY(struct ranked_line) lines;
    thread_share_array threads;
    uint64_t calls, total_ns, subtracted_ns;
    bool has_true_lengths; // in the columns of TYPE_CALL_TIME; else they are on the work clock
};

// Free the ranking even after a failure.
bool ranking_build(struct ranking *ranking, const struct trace *trace,
                   const struct selection *selection, const struct ranking_options *options,
                   enum name_style style, struct read_log *log);
void ranking_free(struct ranking *ranking);

// The functions of a profile that is already built, unsorted: a line for each of its figures.
void ranking_of_profile(struct ranking *ranking, const struct profile *profile,
                        bool has_true_lengths);

// Negative if `a` comes first in a table that is sorted by this column.
int ranking_compare(enum column sort, const struct ranked_line *a, const struct ranked_line *b);

// A call far shorter than a tick of the sampled clock has no length.
bool ranking_is_below_tick(const struct ranking *ranking, const struct ranked_line *line,
                           enum column column);

// Whether the value rests on samples.
bool ranking_is_estimate(const struct ranked_line *line, enum column column);

// Whether the value says anything.
bool ranking_knows(const struct ranking *ranking, const struct ranked_line *line,
                   enum column column);
