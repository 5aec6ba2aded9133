// libiberty's demanglers, with a bound on what they print, and a brief form of C++ names.
#pragma once

#include "libfmt/symbols/names.h"
#include "libraw/base/index_map.h"

enum demangled_form { RUST_FULL, CXX_FULL, CXX_SIGNATURE, CXX_BRIEF };

// Demangles names->raw, or returns NULL. CXX_BRIEF also notes in `names` what kind of function it
// is.
const char *demangler_run(enum demangled_form form, struct names *names,
                          struct intern_table *texts);

// The most stack that demangling the symbol takes, beyond what a short one does.
size_t demangler_stack_bytes(const char *symbol);
