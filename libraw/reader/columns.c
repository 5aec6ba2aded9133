#include "libraw/reader/columns.h"

bool columns_inflate(struct columns *columns, struct inflater *inflater,
                     const struct events_head *head, struct unpacker body) {
    if (!inflate_column(inflater, &body, columns->codes, head->event_count * sizeof(uint16_t)) ||
        !inflate_column(inflater, &body, columns->deltas, head->event_count))
        return false;
    columns->escapes = unpack_bytes(&body, head->escapes_size);
    columns->marks = unpack_bytes(&body, head->marks_size);
    uint16_t highest = 0;
    for (size_t i = 0; i < head->event_count; i++)
        highest = columns->codes[i] > highest ? columns->codes[i] : highest;
    return !body.failed && highest < FIRST_ENTRY_CODE + head->functions.count;
}
