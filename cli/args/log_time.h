// One end of --time, as people type it or copy it from a log.
#pragma once

#include "libfmt/query/moment.h"

// Takes nothing, "1.5s", "-5s", seconds since 1970, or a time of day with or without a date and a
// zone. `text` has no blanks around it.
bool parse_moment(const char *text, struct moment *moment);
