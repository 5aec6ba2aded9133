// All threads of the dumps, to choose those that are shown.
#pragma once

#include "cli/browse/views/view.h"

extern const struct view_kind thread_list_kind;

// The threads' times are taken from `widest`, which differs from the focus's scope at most in its
// threads. Those that it cannot tell are read. Returns NULL after leaving an error in the log.
struct view *thread_list_open(const struct focus *focus, const struct scope *widest);

// The marked threads; or the one under the cursor, if no mark was changed or none is left. The
// caller frees the items.
index_array thread_list_chosen(const struct view *view);
