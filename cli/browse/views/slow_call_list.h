// The longest calls of a function in a scope, as `slowest` lists them.
#pragma once

#include "cli/browse/views/view.h"
#include "libfmt/profile/longest_calls.h"

extern const struct view_kind slow_call_list_kind;

// Reads the scope's events again. Returns NULL after leaving an error in `refusal` or in the log.
struct view *slow_call_list_open(const struct focus *focus, uint32_t row, struct messages *refusal);

// The call under the cursor, or NULL.
const struct call_length *slow_call_list_selected(const struct view *view);
