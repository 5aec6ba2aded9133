// What only the shared runtime needs, which shares its names with libc.
#pragma once

#include "libraw/runtime/ids/loaded_module.h"
#include "libraw/runtime/interpose/wrappers.h"

// All zeros if the address lies in none.
struct loaded_module module_at(const void *address);

bool is_in_runtime(const void *address);

// What the wrapper of that name calls, or NULL if there is none or it has not been looked up.
void *wrappers_real_named(const char *name);
