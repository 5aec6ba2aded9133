// What becomes of the dumps of the run before.
#pragma once

#include <stdbool.h>

// Renames PATH to PATH.old. Returns 0 or a negative errno.
int dump_move_aside(const char *path);

// Reports take the ranks that they find, so the dumps should all be of this job, and the old ones
// all of the one before. Call it when beginning a dump; `had_dump` says that one was moved aside.
void align_ranks(const char *path, bool had_dump);
