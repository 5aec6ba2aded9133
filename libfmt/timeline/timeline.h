// A timeline: the selected events in the order of time. There may be billions, so they are not held
// in memory: whoever writes a timeline reads them, as often as it needs to.
#pragma once

#include "libfmt/query/reading.h"

struct timeline {
    const struct trace *trace;
    const struct selection *selection;
    const struct rows *rows;
    struct read_log *log;
};

// One thread after another. Returns false if the sink did.
static inline bool timeline_read(const struct timeline *timeline, batch_sink *sink, void *context) {
    return selection_read(timeline->trace, timeline->selection, timeline->log, sink, context);
}

// Timelines draw spans from EVENT_SPAN_BEGIN, and have no use for hidden time.
static inline bool timeline_draws(const struct dump *dump, uint32_t function) {
    return dump->functions.items[function].kind != FUNCTION_SPAN && function != FUNCTION_HIDDEN;
}
