// The longest calls as text, under a histogram of all their lengths.
#pragma once

#include "libfmt/profile/slowest.h"
#include "libfmt/text/table.h"
#include "libfmt/text/units.h"

struct slowest_report {
    const struct trace *trace;
    const struct selection *selection;
    const struct rows *rows;
    const char *pattern;
    const struct slowest *slowest;
};

void slowest_put(const struct slowest_report *report, const struct screen *screen);

// Whether the clock can tell the call's length.
bool slowest_is_resolved(const struct slowest_report *report, const struct slow_call *call);

// After a > if it is a lower bound; "?" if it is not resolved.
struct short_text slowest_length_text(const struct slowest_report *report,
                                      const struct slow_call *call);

// The lines beneath a call, perhaps none. Returns whether a figure in them is an estimate.
bool slowest_put_chain(const struct slowest_report *report, const struct slow_call *call,
                       const struct screen *screen);
