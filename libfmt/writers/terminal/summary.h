// The lines above a table.
#pragma once

#include "libfmt/writers/writers.h"

// The command, the calls, the time, and the threads that mostly waited.
void summary_put(const struct trace *trace, const struct selection *selection,
                 const struct screen *screen, uint64_t calls, uint64_t total_ns);

// A paragraph of clean text that fits the screen.
__attribute__((format(printf, 2, 3))) void note_put(const struct screen *screen, const char *format,
                                                    ...);
