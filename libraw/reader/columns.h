// The body of a frame of events, inflated and checked. It knows nothing of earlier frames.
#pragma once

#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"

// `escapes` and `marks` point into the record, and are used up in the order of the events.
struct columns {
    struct unpacker escapes, marks;
    uint16_t codes[MAX_FRAME_EVENTS]; // each is an event_code, or has its function in the head
    uint8_t deltas[MAX_FRAME_EVENTS];
};

// Inflates the body that belongs to `head`. Returns false if it is damaged.
bool columns_inflate(struct columns *columns, struct inflater *inflater,
                     const struct events_head *head, struct unpacker body);

// The ticks since the event before; negative where another core's counter lagged a little. Call it
// in the order of the events, and at least for each one whose delta is DELTA_ESCAPE.
static inline int64_t columns_next_delta(struct columns *columns, size_t index) {
    return columns->deltas[index] == DELTA_ESCAPE
               ? (int64_t)unpack_varint(&columns->escapes) % (int64_t)SLOT_TICK_LIMIT
               : columns->deltas[index];
}
