// The variables by which the recording reached this process, kept for passing it on to children.
//
// A child that was not given them gets them from us, with ADDED_VARIABLE to say which. Its runtime
// then takes them out again, so that it sees the environment that it was given.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ADDED_VARIABLE "FPROF_ADDED"
#define RUNTIME_FILE "libfprof.so.1"
#define ASAN_OPTION "verify_asan_link_order=0"

struct inheritance {
    const char *dump;     // of `record`, or NULL
    const char *output;   // the value of FPROF_OUT, or NULL
    const char *runtime;  // our item of LD_PRELOAD, or NULL
    const char *folder;   // our item of LD_LIBRARY_PATH, or NULL
    const char *settings; // each "FPROF_NAME=value" with its NUL, and then an empty string
};

// The first call makes copies, since programs overwrite their environment to change their title.
const struct inheritance *inheritance(void);

// Takes what was added out of the environment. `setting` still finds it.
void inheritance_hide(void);

// Finds the last item that is `name`, or a path that ends in it, in a list such as LD_PRELOAD.
const char *list_find(const char *list, const char *separators, const char *name, size_t *length);
