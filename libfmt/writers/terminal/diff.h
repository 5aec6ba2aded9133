// The table of `diff`.
#pragma once

#include "libfmt/writers/writers.h"

// `skipped_count` is how many functions were hidden because a run had skipped them.
void write_diff(const struct comparison *comparison, size_t skipped_count,
                const struct output_options *options);
