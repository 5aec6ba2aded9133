// The two ends of --time as the user gave them. Only a dump can tell where they lie in its run.
#pragma once

#include <stdint.h>

#include "libraw/base/messages.h"

enum moment_kind {
    MOMENT_OPEN, // left out
    MOMENT_AFTER_START,
    MOMENT_BEFORE_END,
    MOMENT_SINCE_1970,
    MOMENT_TIME_OF_DAY,
};

struct moment {
    enum moment_kind kind;
    uint64_t ns; // for a time of day, since midnight
    // The rest is for a time of day.
    int year, month, day; // each 0 if not given; January is 1
    bool has_zone;        // else the time is local
    int zone_seconds;     // east of UTC
};

// Starts zeroed, as the whole run.
struct period {
    struct moment from, to;
};

// Gives both ends in ns from the start of a run that began at `origin_ns` since 1970; an open end
// is UINT64_MAX. A time of day falls on the day nearest to the run. Warns if it misses the run.
// Returns false after an error: a time of day comes twice in the run, or the ends are reversed.
bool period_resolve(const struct period *period, uint64_t origin_ns, uint64_t duration_ns,
                    uint64_t *from_ns, uint64_t *to_ns, struct messages *messages);
