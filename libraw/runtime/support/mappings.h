// The process's memory map, from /proc/self/maps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uintptr_t start, end;
    uint64_t offset, inode; // the inode is 0 if there is no file
    bool is_readable;
    bool is_deleted;  // the path no longer leads to the file
    const char *path; // absolute, or empty; valid during the visit
};

// Returns whether to go on.
typedef bool mapping_visitor(void *context, const struct mapping *mapping);

// Goes from low addresses to high. Returns false if the map cannot be read. Takes 5 KB of stack.
bool mappings_visit(mapping_visitor *visit, void *context);
