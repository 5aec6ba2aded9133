// Two profiles side by side. Their rows are paired by name, since addresses change with every
// build.
#pragma once

#include "libfmt/profile/profile.h"
#include "libfmt/text/units.h"

enum { BEFORE, AFTER, SIDES };

enum gated_figure { GATE_SELF, GATE_TOTAL, GATE_CALLS, GATED_FIGURES };
extern const char *const gated_figure_names[GATED_FIGURES];

struct change {
    const char *label;
    bool is_present[SIDES];
    uint64_t values[SIDES][GATED_FIGURES];
};

typedef ARRAY(struct change) change_array;

struct comparison {
    struct change run;
    change_array changes; // the largest in the figure `order` first
};

// The comparison borrows its labels from the profiles' rows.
void comparison_build(struct comparison *comparison, const struct profile *before,
                      const struct profile *after, enum gated_figure order);
void comparison_free(struct comparison *comparison);

uint64_t change_size(const struct change *change, enum gated_figure figure);

// Infinite for growth from 0.
double change_percent(const struct change *change, enum gated_figure figure);

// A count or a duration, as the figure needs.
struct short_text figure_text(uint64_t value, enum gated_figure figure);
