// The lines above and below a table.
#pragma once

#include "libfmt/writers/writers.h"

struct summary {
    const struct trace *trace;
    const struct selection *selection;
    const thread_share_array *threads;
    uint64_t calls, total_ns;
};

// One line: the command, what is selected of it, and the threads that mostly waited there.
void summary_put(const struct summary *summary, const struct screen *screen);
void summary_put_profile(const struct profile *profile, const struct screen *screen);

// A line for each kind of thing that was left out of the dump on purpose.
void summary_put_omissions(const struct trace *trace, const struct screen *screen);

// A paragraph of clean text that fits the screen.
__attribute__((format(printf, 2, 3))) void note_put(const struct screen *screen, const char *format,
                                                    ...);
