#include "libraw/runtime/ids/catalog_writer.h"

#include <string.h>

#include "libraw/os/kernel.h"

enum { FIRST_CATALOG_BYTES = 64 << 10 };

uint8_t *_Atomic catalog_bytes;

static struct {
    _Atomic size_t size;
    size_t capacity;
    struct spool_writer *mirror;
} catalog;

struct catalog_view catalog_writer_view(void) {
    size_t size = catalog.size; // first: the bytes are replaced before they outgrow a size
    return (struct catalog_view){catalog_bytes, size};
}

static bool reserve(size_t size) {
    if (size <= catalog.capacity)
        return true;
    size_t capacity = catalog.capacity ? 2 * catalog.capacity : FIRST_CATALOG_BYTES;
    uint8_t *bytes = capacity <= MAX_CATALOG_BYTES ? kernel_allocate(capacity) : NULL;
    if (!bytes)
        return false;
    if (catalog.size)
        memcpy(bytes, catalog_bytes, catalog.size);
    catalog_bytes = bytes;
    catalog.capacity = capacity;
    return true;
}

uint32_t catalog_writer_add(const struct catalog_entry *entry, const void *packed) {
    size_t offset = catalog.size ?: (size_t)FIRST_CATALOG_ID * CATALOG_UNIT;
    size_t end = offset + (size_t)catalog_units(entry->size) * CATALOG_UNIT;
    if (!reserve(end))
        return 0;
    memcpy(catalog_bytes + offset, entry, sizeof *entry);
    memcpy(catalog_bytes + offset + sizeof *entry, packed, entry->size);
    catalog.size = end;
    catalog_writer_mirror_to(catalog.mirror);
    return (uint32_t)(offset / CATALOG_UNIT);
}

void catalog_writer_mirror_to(struct spool_writer *spool) {
    catalog.mirror = spool;
    if (spool)
        spool_writer_mirror(spool, catalog_writer_view());
}
