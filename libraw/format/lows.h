// How far a frame's events unwind the stack. Calls below that stay open throughout, so a reader
// that looks for the entry of such a call can pass over the frame without inflating it.
#pragma once

#include <stdbool.h>

#include "libraw/format/format.h"

struct frame_lows {
    uint32_t depth, span_count; // the least at any moment of the frame
    bool moves_spans;           // it switches coroutines while a span is open
};

struct frame_codes {
    const uint16_t *codes;
    size_t count;
    const bool *is_span;             // for each entry code, less FIRST_ENTRY_CODE
    uint16_t first_span, span_range; // the codes of all spans are among these
    uint32_t depth, span_count;      // at the start
};

struct frame_lows lows_measure(const struct frame_codes *frame);
