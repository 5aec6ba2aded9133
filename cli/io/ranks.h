// Finds the dumps of a parallel job's ranks.
#pragma once

#include "libraw/base/messages.h"

// Adds NAME.rankN, or for NAME.old the NAME.rankN.old, in the order of N. The paths are in `texts`.
void ranks_find(text_array *ranks, const char *path, struct intern_table *texts);

// A job with fewer ranks than the one before leaves some of its dumps behind. This takes those out
// of `ranks`, and says so.
void ranks_keep_newest_job(text_array *ranks, struct messages *messages);

// Returns 0 if there is no such file.
uint64_t modified_ns(const char *path);
