// The stage that clips a thread to the selection's stretch of time. A call that crosses an edge is
// entered or left there.
#pragma once

#include "libfmt/query/stage.h"

struct open_entry {
    uint32_t event;
    uint64_t extra;
};

// Starts zeroed.
struct window_state {
    enum { BEFORE_WINDOW, IN_WINDOW, AFTER_WINDOW } phase;
    ARRAY(struct open_entry) entries;
    index_array spans;
    uint64_t time_ns, work_ns; // of the last event
    struct batch out;
};

const struct batch *window_apply(struct window_state *window, const struct selection *selection,
                                 const struct batch *in);
void window_free(struct window_state *window);
