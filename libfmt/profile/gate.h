// The rules of --fail-if, and whether a comparison breaks them.
#pragma once

#include "libfmt/profile/compare.h"

struct gate {
    enum gated_figure figure;
    double percent;
};

typedef ARRAY(struct gate) gate_array;

// Returns whether a figure grew by more than a gate allows, and warns of the first few that did.
bool gates_trip(const gate_array *gates, const struct comparison *comparison,
                struct messages *messages);

// A gate must not pass on a profile that is incomplete or empty. This fails for such a one.
bool gates_can_judge(const struct profile *profile, const struct read_log *log);
