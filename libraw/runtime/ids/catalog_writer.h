// The process's catalog, and its copy in the spool.
#pragma once

#include "libraw/runtime/support/arch.h"
#include "libraw/store/spool_writer.h"

// An outgrown copy is never freed, so that it can be read with no lock.
extern HIDDEN uint8_t *_Atomic catalog_bytes;

// The id must be one that catalog_writer_add has returned.
ALWAYS_INLINE const struct catalog_entry *catalog_writer_entry(uint32_t id) {
    return (const void *)(catalog_bytes + (size_t)id * CATALOG_UNIT);
}

// Stays valid for ever, and holds every id that the calling thread has been given.
struct catalog_view catalog_writer_view(void);

// Returns the entry's id, or 0 when out of memory. The spool has the entry by then, so whoever
// finds the id in a ring can look it up. Needs the lock.
uint32_t catalog_writer_add(const struct catalog_entry *entry, const void *packed);

// Keeps this spool's copy up to date from now on; NULL for none. Needs the lock.
void catalog_writer_mirror_to(struct spool_writer *spool);
