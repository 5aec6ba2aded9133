// The rules of --fail-if, and whether a comparison breaks them.
#pragma once

#include "libfmt/profile/compare.h"

// With neither `is_overall` nor a pattern, a rule is for the whole run and for every row.
struct gate {
    enum gated_figure figure;
    double percent;
    bool is_overall; // only for the whole run
    char *pattern;   // only for each row that matches; or NULL
};

typedef ARRAY(struct gate) gate_array;

enum verdict { VERDICT_PASSED, VERDICT_FAILED, VERDICT_UNKNOWN };

// Fails if a figure grew by more than a gate allows and, given several runs, stands out from their
// spread. Warns of the first few that did. An unknown verdict comes with an error.
enum verdict gates_judge(const gate_array *gates, const struct comparison *comparison,
                         struct messages *messages);

// A gate must not pass on a profile that is incomplete or empty. This fails for such a one.
bool gates_can_judge(const struct profile *profile, const struct read_log *log);
