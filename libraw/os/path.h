// Paths in buffers of a fixed size, since the runtime has no allocator.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

struct path {
    char text[PATH_MAX];
};

// Returns the joined path, or "" if it is too long. `first` may be the path's own text.
const char *path_join(struct path *path, const char *first, const char *second);

void host_name(char *name, size_t capacity);

enum { DECIMAL_BYTES = 21 };

// Returns the number's text, which ends where the buffer does.
const char *decimal_text(char buffer[DECIMAL_BYTES], uint64_t number);

// Reads the digits at `*text`, if any, and moves past them.
uint64_t take_decimal(const char **text);
