// From a linker's symbol to the names that people read.
#pragma once

#include "libfmt/symbols/names.h"
#include "libraw/base/index_map.h"

// The texts belong to `texts`.
struct names demangle_symbol(const char *symbol, struct intern_table *texts);
