// Looks up the files and lines of a module's functions, all in one pass over its DWARF.
#pragma once

#include "libfmt/symbols/module_file.h"
#include "libraw/base/index_map.h"

// The names come sorted by address, and what is not found is left alone.
// Fills in only those with no file yet. Returns false if there is DWARF that cannot be read.
bool lookup_lines(const struct module_file *file, struct function_name *names, size_t count,
                  struct intern_table *texts);

// The index of the first name at or above the address.
static inline size_t first_name_from(const struct function_name *names, size_t count,
                                     uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (names[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
