// A copy of a child's environment, with whatever it lacks for the recording to reach the child.
#pragma once

#include "libraw/format/packer.h"

struct child_environment {
    char **entries;
    size_t count;
    bool has_changed;
    struct packer text; // for new entries
    struct packer added;
};

// How much zeroed memory child_environment_copy needs. `given` may be NULL.
size_t child_environment_bytes(char *const *given);

void child_environment_copy(struct child_environment *environment, char *const *given,
                            void *memory);

// The value of a variable, or NULL.
const char *child_environment_get(const struct child_environment *environment, const char *name);

// Adds what is missing. Without `preloads`, the runtime is taken out of LD_PRELOAD instead.
void child_environment_complete(struct child_environment *environment, bool preloads);
