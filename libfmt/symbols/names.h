// The forms of a function's name.
#pragma once

#include <stdbool.h>

struct names {
    const char *raw;        // the symbol, less what optimizers and versioning added
    const char *full;       // void app::sort<int>(int*, int)
    const char *signature;  // app::sort<int>(int*, int)
    const char *brief;      // app::sort
    const char *parameters; // (int*, int), without template arguments; "" if unknown
    bool is_template;
    bool is_deleting;   // a destructor that calls its namesake, then frees
    bool is_for_base;   // the variant of a constructor or destructor that derived classes call
    bool is_unreadable; // mangled in a way that cannot be wholly undone

    // A clone is a copy that the optimizer made, such as sort.isra.0. It has its function's names.
    unsigned clone; // tells one function's clones apart; 0 for the original
    bool is_part;   // a clone with only a piece, such as sort.part.0, which the rest may call

    // For functions that were merged into one, the names above list them all, and this leads
    // through the names of each.
    const struct names *next_merged;
};

// For what is not a symbol.
static inline struct names plain_names(const char *name) {
    return (struct names){name, name, name, name, .parameters = ""};
}
