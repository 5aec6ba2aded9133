// The longest calls as text, under a histogram of all their lengths.
#pragma once

#include "libfmt/profile/slowest.h"
#include "libfmt/text/table.h"

struct slowest_report {
    const struct trace *trace;
    const struct selection *selection;
    const struct rows *rows;
    const char *pattern;
    const struct slowest *slowest;
};

void slowest_put(const struct slowest_report *report, const struct screen *screen);
