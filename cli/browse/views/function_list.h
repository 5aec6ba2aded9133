// The flat list of functions, with the figures of `top`.
#pragma once

#include "cli/browse/views/view.h"

extern const struct view_kind function_list_kind;

// Sorts like `model`, an earlier list, unless that is NULL.
struct view *function_list_open(const struct focus *focus, const struct view *model);

// Moves to the row, if the list has it.
void function_list_select(struct view *view, uint32_t row);

bool function_list_is_at_top(const struct view *view);
