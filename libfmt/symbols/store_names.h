// Puts names into a dump, so that it outlives its binaries.
#pragma once

#include "libfmt/symbols/symbols.h"
#include "libraw/store/salvage.h"

struct naming_tally {
    size_t functions, named, placed;
};

// Passes on a record for each module of which more is known than the dump holds.
// Returns false if the sink did.
bool store_names(const struct dump *dump, struct symbols *symbols, frame_sink *sink, void *context,
                 struct naming_tally *tally);
