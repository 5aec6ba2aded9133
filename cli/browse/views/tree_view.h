// The call tree, top-down and with folding.
#pragma once

#include "cli/browse/views/view.h"

extern const struct view_kind tree_view_kind;

// Sorts like `model`, an earlier tree, unless that is NULL.
struct view *tree_view_open(const struct focus *focus, const struct view *model);

// Moves to the heaviest place of the row, unless the cursor is on that row already.
void tree_view_select(struct view *view, uint32_t row);
