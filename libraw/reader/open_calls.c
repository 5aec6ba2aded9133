#include "libraw/reader/open_calls.h"

void open_calls_clear(struct open_calls *open) {
    open->entries.count = open->spans.count = 0;
}

void open_calls_follow(struct open_calls *open, const struct batch *batch, size_t count) {
    ARRAY_RESERVE(open->entries, open->entries.count + count);
    for (size_t i = 0; i < count; i++) {
        uint32_t event = batch->events[i];
        struct opening opening = {event, batch->time_ns[i], 0, open->event_count + i};
        if (event_leaves(event)) {
            open->entries.count--;
        } else if (event_enters(event)) {
            opening.extra = event_kind(event) == EVENT_RESUME ? batch->extra[i] : 0;
            open->entries.items[open->entries.count++] = opening;
        } else if (event_kind(event) == EVENT_SPAN_BEGIN) {
            opening.extra = NO_INDEX; // its arguments go with the batch
            ARRAY_PUSH(open->spans, opening);
        } else if (event_kind(event) == EVENT_SPAN_END) {
            open->spans.count--;
        }
    }
    open->event_count += count;
}

void open_calls_put(const struct open_calls *open, struct batch *batch, size_t count,
                    uint64_t work_ns) {
    const size_t entry_count = open->entries.count, span_count = open->spans.count;
    batch_resize_front(batch, count, entry_count + span_count);
    for (size_t entry = 0, span = 0; entry < entry_count || span < span_count;) {
        size_t at = entry + span;
        bool is_span =
            span < span_count && (entry == entry_count ||
                                  open->spans.items[span].order < open->entries.items[entry].order);
        const struct opening *next =
            is_span ? &open->spans.items[span++] : &open->entries.items[entry++];
        batch->events[at] = next->event;
        batch->time_ns[at] = next->time_ns;
        batch->work_ns[at] = work_ns;
        batch->extra[at] = next->extra;
    }
}

void open_calls_free(struct open_calls *open) {
    free(open->entries.items);
    free(open->spans.items);
}
