// What a program's file tells, before it runs, of whether a preloaded runtime can record it.
#pragma once

#include <stdbool.h>

#include "libraw/os/path.h"

struct program_verdict {
    const char *obstacle;   // NULL, or a clause for the user: "it is linked statically"
    bool loses_calls;       // there is an obstacle, and the program has hooks
    bool cuts_off_children; // the runtime does not reach what it starts either
    bool rejects_preload;   // its loader would print an error
};

// Finds the file that execvp would run, in the folders of `search_path`, which may be NULL.
bool program_find(struct path *path, const char *name, const char *search_path);

// For a script, `path` becomes that of its interpreter. `runtime` is the library that is to be
// preloaded, or NULL if that is not known. What cannot be read counts as having no obstacle.
struct program_verdict program_examine(struct path *path, const char *runtime);

// Whether the program has hooks, and no runtime of its own.
bool program_needs_preload(struct path *path);

// Whether a dynamically linked program, or a library, defines hooks and keeps them to itself, which
// the runtime cannot see. This may read all of its symbols.
bool program_hides_own_hooks(struct path *path);
