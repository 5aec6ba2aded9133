// Where a function's code begins and ends, by its unwind information, which stripping keeps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct code_range {
    uintptr_t start, end; // both 0 if unknown
};

static inline bool code_range_holds(struct code_range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

// The function around the address. A function's cold part counts as another. Takes no lock.
struct code_range code_range_at(uintptr_t address);

// The address of the function whose call of __fentry__ returns to `site`.
uintptr_t function_of_entry_site(uintptr_t site);
