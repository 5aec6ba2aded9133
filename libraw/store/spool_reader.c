#include "libraw/store/spool_reader.h"

struct listing {
    struct live_folder folder;
    enum shelf shelf;
    name_visitor *visit;
    void *context;
    bool goes_on;
};

static bool pass_on_spool(void *context, const char *name) {
    struct listing *listing = context;
    struct file_place place;
    if (spool_name_parse(name, &(struct process_fingerprint){0}) &&
        *shelf_place(&listing->folder, listing->shelf, name, &place)->path.text)
        listing->goes_on = listing->visit(listing->context,
                                          place.path.text + strlen(listing->folder.path.text) + 1);
    return listing->goes_on;
}

void spool_list(const char *dump_path, name_visitor *visit, void *context) {
    struct listing listing = {.visit = visit, .context = context, .goes_on = true};
    live_folder_find(&listing.folder, dump_path);
    for (; listing.shelf < SHELVES && listing.goes_on; listing.shelf++)
        shelf_list(&listing.folder, listing.shelf, pass_on_spool, &listing);
}

static int check_version(struct spool *spool) {
    uint64_t magic = spool->header->magic;
    atomic_thread_fence(memory_order_acquire);
    spool->version = magic == SPOOL_MAGIC ? 2 : magic == SPOOL_MAGIC_1 ? 1 : 0;
    if (!spool->version)
        return magic ? -EPROTO : -EAGAIN;
    size_t header_size = spool->version == 1 ? SPOOL_HEADER_1_BYTES : sizeof *spool->header;
    return spool->size < header_size ? -EPROTO : 0;
}

int spool_open(struct spool *spool, const char *dump_path, const char *name,
               enum spool_access access) {
    struct file_place place = {.at = AT_FDCWD};
    path_join(&place.path, path_join(&place.path, dump_path, LIVE_SUFFIX "/"), name);
    return spool_open_at(spool, &place, access);
}

int spool_open_at(struct spool *spool, const struct file_place *place, enum spool_access access) {
    *spool = (struct spool){.place = *place};
    bool writes = access == SPOOL_READ_WRITE;
    int fd = place_open(place, writes ? O_RDWR : O_RDONLY);
    if (fd < 0)
        return fd;
    spool->size = file_size(fd);
    int error = -EAGAIN;
    if (spool->size >= sizeof spool->header->magic) {
        spool->header =
            kernel_map(NULL, spool->size, PROT_READ | (writes ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
        error = spool->header ? check_version(spool) : -ENOMEM;
    }
    kernel_close(fd);
    if (error)
        spool_close(spool);
    return error;
}

void spool_close(struct spool *spool) {
    kernel_unmap(spool->header, spool->size);
    spool->header = NULL;
    spool->size = 0;
}

bool spool_is_live(const struct spool *spool) {
    return spool_life(&spool->place) != LIFE_ENDED;
}

void spool_follow_growth(struct spool *spool) {
    struct stat status = {0};
    KERNEL(SYS_newfstatat, spool->place.at, spool->place.path.text, &status, AT_SYMLINK_NOFOLLOW);
    if ((size_t)status.st_size <= spool->size)
        return;
    long moved = KERNEL(SYS_mremap, spool->header, spool->size, status.st_size, MREMAP_MAYMOVE);
    if (moved >= 0) {
        spool->header = (void *)moved;
        spool->size = (size_t)status.st_size;
    }
}

static void *chunk_at(const struct spool *spool, uint64_t offset, uint64_t size) {
    bool inside =
        offset && offset % 64 == 0 && offset <= spool->size && size <= spool->size - offset;
    return inside ? (uint8_t *)spool->header + offset : NULL;
}

struct catalog_view spool_catalog(const struct spool *spool) {
    // The size first: a catalog that has moved since holds at least that much.
    uint64_t size = spool->header->catalog_size;
    const uint8_t *bytes = chunk_at(spool, spool->header->catalog_offset, size);
    return (struct catalog_view){bytes, bytes && size <= MAX_CATALOG_BYTES ? size : 0};
}

struct spool_block *spool_next_block(const struct spool *spool, uint64_t *cursor) {
    const struct spool_block *last = chunk_at(spool, *cursor, sizeof *last);
    uint64_t offset = last ? last->older_block : spool->header->newest_block;
    // Blocks that overlap would let a small file cost any amount of time.
    if (last && (offset > *cursor || *cursor - offset < sizeof *last))
        return NULL;
    *cursor = offset;
    return chunk_at(spool, offset, sizeof *last);
}

struct piece spool_encode_taken(const struct spool *spool, const struct spool_block *block,
                                struct encoder *encoder) {
    struct frame_facts facts = block->facts;
    return encode_events(encoder, &spool->header->process, &facts, block, spool_catalog(spool));
}

bool spool_post_skip(struct spool *spool, uint32_t id) {
    struct spool_header *header = spool->header;
    uint32_t posted = header->skips_posted;
    if (posted - header->skips_taken >= SKIP_REQUEST_SLOTS)
        return false;
    header->skip_requests[posted % SKIP_REQUEST_SLOTS] = id;
    header->skips_posted = posted + 1;
    return true;
}

size_t spool_read_paused_samples(const struct spool *spool, uint32_t *seen,
                                 uint32_t ids[PAUSED_SAMPLE_SLOTS]) {
    uint32_t end = spool->header->paused_sample_count;
    uint32_t count = end - *seen < PAUSED_SAMPLE_SLOTS ? end - *seen : PAUSED_SAMPLE_SLOTS;
    for (uint32_t i = 0; i < count; i++)
        ids[i] = spool->header->paused_samples[(end - count + i) % PAUSED_SAMPLE_SLOTS];
    *seen = end;
    return count;
}
