// The last step of opening a dump: sorts its threads and frames, sets the origin of its times, and
// marks the frames at which reading may start.
#pragma once

#include "libraw/reader/dump.h"

void dump_order(struct dump *dump);
