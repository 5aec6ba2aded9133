// Walks a profile for the formats that spell out a whole path of calls for every node. Their size
// is the square of the depth, so what lies beneath a last level loses its callers, though each
// function keeps its own figures.
#pragma once

#include "libfmt/profile/profile.h"

// No step is deeper: the levels that are kept, then the stand-in, then a function.
enum { MAX_PATH_DEPTH = 1024 + 2 };

// Stands in for the callers that are left out.
#define DEEPER_ROW NO_INDEX
#define DEEPER_NAME "[deeper]"

// The path is that of the last step at `depth - 1`, and then `row`. The first depth is 1.
struct path_step {
    size_t depth;
    uint32_t row;
    uint64_t self_ns, calls;
};

// Returns whether to go on.
typedef bool path_visitor(void *context, const struct path_step *step);

// Warns if the profile is too deep.
void paths_walk(const struct profile *profile, path_visitor *visit, void *context,
                struct messages *messages);
