// Creates and grows this process's spool. Where the file cannot be had, private memory stands in:
// recording goes on, but what is unflushed no longer survives the process.
#pragma once

#include "libraw/store/dump_file.h"
#include "libraw/store/spool_name.h"

struct spool_writer {
    struct spool_header *header;
    struct dump_file *file;
    enum shelf shelf;
    char name[SPOOL_NAME_BYTES]; // empty if there is no file
    void *lock;
    uint64_t size;
    uint8_t *catalog;
    size_t catalog_capacity;
};

// `file` must outlive the spool. Returns false when out of memory.
bool spool_writer_create(struct spool_writer *spool, struct dump_file *file,
                         const struct process_facts *process);

// Before root changes user or calls chroot: keeps descriptors for the spool and the workers' shelf,
// which it could not open afterwards.
void spool_writer_hold(struct spool_writer *spool);

// Maps a zeroed block with an odd revision, over `old` unless that is NULL: a hook that a signal
// interrupted may still hold the address. Returns NULL when out of memory.
struct spool_block *spool_writer_add_block(struct spool_writer *spool, struct spool_block *old);

// Copies what the catalog has gained.
void spool_writer_mirror(struct spool_writer *spool, struct catalog_view catalog);

// Removes the file. Its blocks stay mapped, and usable.
void spool_writer_remove(struct spool_writer *spool);

// Unmaps all but the blocks.
void spool_writer_release(struct spool_writer *spool);
