// The source file of a function, opened at its line.
#pragma once

#include "cli/browse/views/view.h"

// Returns NULL after an error.
struct view *source_view_open(const struct focus *focus, uint32_t row, struct messages *messages);
