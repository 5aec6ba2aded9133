// Follows batches, and remembers how and when each call and span that is still open began.
#pragma once

#include "libraw/reader/batch.h"

struct opening {
    uint32_t event; // an entry, or EVENT_SPAN_BEGIN
    uint64_t time_ns, extra;
    uint64_t order;
};

// Starts zeroed. Both lists have the outermost first.
struct open_calls {
    ARRAY(struct opening) entries, spans;
    uint64_t event_count;
};

void open_calls_clear(struct open_calls *open);

// Follows the first `count` events of the batch.
void open_calls_follow(struct open_calls *open, const struct batch *batch, size_t count);

// Replaces the first `count` events of the batch by the openings, in their true order.
void open_calls_put(const struct open_calls *open, struct batch *batch, size_t count,
                    uint64_t work_ns);

void open_calls_free(struct open_calls *open);
