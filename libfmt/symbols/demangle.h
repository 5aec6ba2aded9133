// From a linker's symbol to the names that people read.
#pragma once

#include <stdbool.h>

#include "libraw/base/index_map.h"

struct names {
    const char *raw;        // the symbol, less what optimizers and versioning added
    const char *full;       // void app::sort<int>(int*, int)
    const char *signature;  // app::sort<int>(int*, int)
    const char *brief;      // app::sort
    const char *parameters; // (int*, int), without template arguments; "" if unknown
    bool is_template;
    bool is_deleting; // a destructor that calls its namesake, then frees
    bool is_for_base; // the variant of a constructor or destructor that derived classes call
};

// The texts belong to `texts`.
struct names demangle_symbol(const char *symbol, struct intern_table *texts);

// For what is not a symbol.
struct names plain_names(const char *name);
