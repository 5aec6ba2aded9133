// The runs of two sides, such as an old and a new build, row by row. Rows are paired by name, since
// addresses change with every build.
#pragma once

#include "libfmt/profile/profile.h"
#include "libfmt/profile/spread.h"
#include "libfmt/text/units.h"

enum side { BEFORE, AFTER, SIDES };

enum gated_figure { GATE_SELF, GATE_TOTAL, GATE_CALLS, GATED_FIGURES };
extern const char *const gated_figure_names[GATED_FIGURES];

struct change {
    const char *label;
    const struct trace *trace; // of the last run that had the row
    const struct row *row;
    bool is_present[SIDES]; // in any of its runs
    bool is_unresolved;     // in some run, its self time is mostly below what the clock resolves
    bool is_estimate[GATED_FIGURES]; // in some run, it comes from samples
    bool lacks_count;                // it is a wait, or some run knows it only from samples
    struct series series[SIDES][GATED_FIGURES]; // a run without the row counts as 0
};

typedef ARRAY(const struct change *) change_list;

#define ESTIMATE_TEXT "estimated from samples"
#define UNRESOLVED_TEXT "mostly below what the clock can resolve"

struct compared_run {
    const struct trace *trace;
    const struct rows *rows;
    uint32_t *change_of; // for each row, or NO_INDEX
};

// Starts zeroed but for `ignored_percent`.
struct comparison {
    double ignored_percent; // a figure under this share of the run's, on both sides, is ignored
    struct change whole;
    ARRAY(struct change) changes;
    ARRAY(struct compared_run) runs;
    size_t run_counts[SIDES];
};

// Borrows the profile's trace, but not the profile.
void comparison_add(struct comparison *comparison, enum side side, const struct profile *profile);
void comparison_free(struct comparison *comparison);

// Whether there are enough runs to tell how much they vary.
bool comparison_has_spread(const struct comparison *comparison);

bool comparison_ignores(const struct comparison *comparison, const struct change *change,
                        enum gated_figure figure);

// Whether both sides have the figure, and it is not ignored.
bool comparison_judges(const struct comparison *comparison, const struct change *change,
                       enum gated_figure figure);

// The rows for which that holds, and the whole run.
size_t comparison_count_judged(const struct comparison *comparison, enum gated_figure figure);

static inline bool change_has(const struct change *change, enum gated_figure figure) {
    return figure != GATE_CALLS || !change->lacks_count;
}

static inline bool change_has_both(const struct change *change, enum gated_figure figure) {
    return change->is_present[BEFORE] && change->is_present[AFTER] && change_has(change, figure);
}

// Why the figure is marked with ~, or NULL.
const char *change_doubt(const struct change *change, enum gated_figure figure);

// The mean of the side's runs.
uint64_t change_value(const struct change *change, enum side side, enum gated_figure figure);
uint64_t change_size(const struct change *change, enum gated_figure figure);

// The largest change in that figure first.
void change_list_sort(change_list *list, enum gated_figure figure);

// Infinite for growth from 0.
double change_percent(const struct change *change, enum gated_figure figure);

// These two need a comparison that has a spread. The more rows are judged, the more often one of
// them is far out by chance, so the further out a change must be.
struct short_text change_spread_text(const struct change *change, enum gated_figure figure);
bool change_stands_out(const struct change *change, enum gated_figure figure, size_t judged_rows);

// A count or a duration, as the figure needs.
struct short_text figure_text(uint64_t value, enum gated_figure figure);

// Whether the module of one of `other`'s functions is in `trace` too, as the very same build.
bool trace_has_module_of(const struct trace *trace, const struct trace *other, uint32_t function);
