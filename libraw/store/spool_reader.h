// Another process's spool, live or dead. The file may be damaged, and may change while it is read,
// so every offset and size in it is checked.
#pragma once

#include "libraw/format/encoder.h"
#include "libraw/store/live_folder.h"
#include "libraw/store/spool_name.h"

struct spool {
    struct spool_header *header; // of version 1, only what that has
    size_t size;                 // of the mapping
    uint32_t version;
    struct file_place place;
};

// Passes on the name of each spool, as a path within the dump's folder. No name is ever used twice.
void spool_list(const char *dump_path, name_visitor *visit, void *context);

enum spool_access { SPOOL_READ, SPOOL_READ_WRITE };

// Returns 0 or a negative errno: -EAGAIN if its process has not yet filled in the header, and
// -EPROTO if it is of an unknown version, or cut short. It keeps no descriptor.
int spool_open(struct spool *spool, const char *dump_path, const char *name,
               enum spool_access access);

int spool_open_at(struct spool *spool, const struct file_place *place, enum spool_access access);

void spool_close(struct spool *spool);

// Whether the spool's process may still run, and has not removed it. It costs a few system calls.
bool spool_is_live(const struct spool *spool);

// Maps what the file has gained. That may move the header, the blocks and the catalog.
void spool_follow_growth(struct spool *spool);

// Is empty if it lies beyond what is mapped.
struct catalog_view spool_catalog(const struct spool *spool);

// Walks the blocks, newest first, and returns NULL after the last. `*cursor` starts at 0.
struct spool_block *spool_next_block(const struct spool *spool, uint64_t *cursor);

// The rest is for the recorder, on a writable spool of version 2 or later.

// Encodes a block that the caller has taken with spool_block_take. The frame is empty if the block
// makes no sense.
struct piece spool_encode_taken(const struct spool *spool, const struct spool_block *block,
                                struct encoder *encoder);

// Returns false if the process has yet to take earlier requests. Move the gate afterwards.
bool spool_post_skip(struct spool *spool, uint32_t id);

// Copies the samples that came after `*seen`, which starts at 0, and returns how many. `*seen`
// grows by more than that if some were overwritten. Check the ids with catalog_at.
size_t spool_read_paused_samples(const struct spool *spool, uint32_t *seen,
                                 uint32_t ids[PAUSED_SAMPLE_SLOTS]);
