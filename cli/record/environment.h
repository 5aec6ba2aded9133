// What the program's environment gains, so that it loads the runtime and finds the dump.
#pragma once

#include "libraw/base/messages.h"

// Returns the path of the shared runtime, for the caller to free, or NULL after an error.
char *environment_find_runtime(struct messages *messages);

// For the child that is about to become the program. `runtime` is NULL if that cannot load it.
void environment_prepare(const char *runtime, const char *dump_path);
