// What the libraries have to say. They collect it here, and only the command line prints it.
#pragma once

#include <stdbool.h>

#include "libraw/base/index_map.h"

// Starts zeroed. The texts may hold any bytes of the user's.
struct messages {
    char *error;                  // the first one
    struct intern_table warnings; // each distinct one once, in order
};

// Returns false, for the caller to return in turn.
__attribute__((format(printf, 2, 3))) bool fail(struct messages *messages, const char *format, ...);

__attribute__((format(printf, 2, 3))) void warn_user(struct messages *messages, const char *format,
                                                     ...);

void messages_free(struct messages *messages);
