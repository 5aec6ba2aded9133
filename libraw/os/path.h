// Paths in buffers of a fixed size, since the runtime has no allocator.
#pragma once

#include <limits.h>
#include <stddef.h>

struct path {
    char text[PATH_MAX];
};

// Returns the joined path, or "" if it is too long. `first` may be the path's own text.
const char *path_join(struct path *path, const char *first, const char *second);

void host_name(char *name, size_t capacity);
