// Brings a thread's nesting to the stack that a frame's head lists, when the frames before it were
// lost or passed over.
#pragma once

#include "libraw/reader/events_head.h"
#include "libraw/reader/nesting.h"

// Leaves whatever `lost_events` may have left. With `shows_time`, the time until the frame's start
// goes to FUNCTION_LOST.
void rejoin_after_loss(struct nesting *nesting, const struct events_head *head,
                       uint64_t lost_events, bool shows_time);

// Keeps just the calls and spans that are known to have stayed open.
void rejoin_after_skip(struct nesting *nesting, const struct events_head *head, uint32_t kept_depth,
                       uint32_t kept_span_count);
