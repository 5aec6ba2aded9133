// One line of a replay: when, in which thread, for how long, and what.
#pragma once

#include "libfmt/timeline/storyline.h"
#include "libfmt/writers/writers.h"

enum { REPLAY_FIGURES_WIDTH = 30 };

struct replay {
    const struct timeline *timeline;
    const struct output_options *options;
};

void replay_put_heading(const struct replay *replay);
void replay_put_line(const struct replay *replay, uint32_t tid, const struct story_line *line);

// The function's name, shortened to fit. Returns the columns used.
size_t replay_put_function(const struct replay *replay, uint32_t function, size_t room);
