// A function's callers and callees, side by side.
#pragma once

#include "cli/browse/views/view.h"

extern const struct view_kind neighbor_view_kind;

// Starts on the same side as `model`, an earlier view of this kind, unless that is NULL.
struct view *neighbor_view_open(const struct focus *focus, uint32_t row, const struct view *model);
