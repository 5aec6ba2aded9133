// Creates and grows this process's spool. Where the file cannot be had, private memory stands in:
// recording goes on, but what is unflushed no longer survives the process.
#pragma once

#include "libraw/config/dump_path.h"
#include "libraw/format/spool.h"

struct spool_writer {
    struct path path; // empty if there is no file
    struct spool_header *header;
    void *lock;
    uint64_t size;
    uint8_t *catalog;
    size_t catalog_capacity;
};

// `dump_path` is NULL for a dump that can have no side files. Returns false when out of memory.
bool spool_writer_open(struct spool_writer *spool, const char *dump_path, uint64_t key);

// Maps a zeroed block with an odd revision, over `old` unless that is NULL: a hook that a signal
// interrupted may still hold the address. Returns NULL when out of memory.
struct spool_block *spool_writer_add_block(struct spool_writer *spool, struct spool_block *old);

void spool_writer_mirror(struct spool_writer *spool, struct catalog_view catalog);

// Removes the file. Its blocks stay mapped, and usable.
void spool_writer_remove(struct spool_writer *spool);

// Unmaps all but the blocks.
void spool_writer_release(struct spool_writer *spool);
