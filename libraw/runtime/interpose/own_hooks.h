// Modules that define the hooks themselves.
#pragma once

#include "libraw/runtime/ids/loaded_module.h"

// Whether the hooks that the program defines are those of libfprof.a.
bool program_has_archive(const struct loaded_module *program);

// For a library that imports no hooks: whether the linker has bound its calls to hooks of its own.
bool library_calls_own_hooks(const struct loaded_module *library);
