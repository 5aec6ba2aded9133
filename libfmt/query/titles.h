// What threads and processes are called in reports, so that no two look the same.
#pragma once

#include "libfmt/query/trace.h"

// Both return clean text, which the caller frees.

// "app (1234)", then its rank, or whatever tells it from others with that pid: "app (1) [node7]".
char *process_title(const struct trace *trace, uint32_t index);

// The same for a thread. One that shares its name also shows the function that it began in:
// "app (1235) [compact]".
char *thread_title(const struct trace *trace, uint32_t index);
