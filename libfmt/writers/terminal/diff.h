// The table of `diff`.
#pragma once

#include "libfmt/writers/writers.h"

void write_diff(const struct comparison *comparison, const struct output_options *options);
