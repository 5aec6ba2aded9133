// Looks up a module's functions, all at once: each of libdwfl's look-ups scans the whole table.
#pragma once

#include "libfmt/symbols/module_file.h"
#include "libraw/base/index_map.h"

// The names come sorted by address, which must be a function's exact entry: the nearest symbol
// below would be a wrong name. What is not found is left alone.

// The symbols live as long as the file is open.
void lookup_symbols(const struct module_file *file, struct function_name *names, size_t count);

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
