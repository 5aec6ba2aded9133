// The catalog: a process's append-only list of the modules, functions and span names that its
// events refer to, and of its metadata. An id is an entry's offset in CATALOG_UNITs.
#pragma once

#include "libraw/format/format.h"

enum {
    CATALOG_UNIT = 16,
    CATALOG_ID_BITS = 23,
    MAX_CATALOG_BYTES = CATALOG_UNIT << CATALOG_ID_BITS,
    FIRST_CATALOG_ID = FIRST_ENTRY_CODE, // so that an event holds an id or a code in one field
};

enum catalog_kind { CATALOG_MODULE = 1, CATALOG_FUNCTION, CATALOG_SPAN, CATALOG_METADATA };

struct catalog_entry {
    uint16_t kind;
    uint16_t size;    // of `packed`
    uint32_t module;  // of a function; 0 if it lies in none
    uint64_t address; // of a function, as linked
    uint8_t packed[]; // of the other kinds, ready to be copied into a record
};

struct catalog_view {
    const uint8_t *bytes;
    size_t size;
};

static inline uint32_t catalog_units(size_t packed_size) {
    return 1 + (uint32_t)((packed_size + CATALOG_UNIT - 1) / CATALOG_UNIT);
}

// Returns NULL unless the whole entry lies inside the catalog, which may come from a damaged spool.
static inline const struct catalog_entry *catalog_at(struct catalog_view catalog, uint32_t id) {
    if (id < FIRST_CATALOG_ID || id >= catalog.size / CATALOG_UNIT)
        return NULL;
    const struct catalog_entry *entry = (const void *)(catalog.bytes + (size_t)id * CATALOG_UNIT);
    return id + catalog_units(entry->size) <= catalog.size / CATALOG_UNIT ? entry : NULL;
}
