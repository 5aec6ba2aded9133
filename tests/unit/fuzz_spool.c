// A libFuzzer target for reading spools and walking files of frames. test_fuzz_spool.py builds it.
//
// A spool is large and mostly empty, so the input is a list of changes to a real one, which
// FPROF_FUZZ_SPOOL names:
//
//     input   options (1 byte), change...
//     change  part (1 byte), offset in it (2 bytes), size (1 byte), bytes
//
// The input is also walked as a file of frames.
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "libraw/store/spool_export.h"

enum { IS_LIVE = 1, IS_CUT = 2, WAS_KILLED = 4, CHANGE_BYTES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct spool original;

static size_t offset_of_part(unsigned part) {
    uint64_t cursor = 0;
    const struct spool_block *block = spool_next_block(&original, &cursor);
    if (part & 0x80)
        block = spool_next_block(&original, &cursor);
    assert(block);
    const size_t parts[] = {
        0,
        original.header->catalog_offset + (size_t)FIRST_CATALOG_ID * CATALOG_UNIT,
        cursor,
        cursor + offsetof(struct spool_block, spans),
        cursor + offsetof(struct spool_block, ring[block->start % RING_SLOTS]),
        cursor + offsetof(struct spool_block, stack),
        cursor + offsetof(struct spool_block, marks),
    };
    return parts[part % 0x80 % (sizeof parts / sizeof *parts)];
}

static void apply_changes(struct spool *spool, const uint8_t *at, const uint8_t *end) {
    while (end - at > CHANGE_BYTES) {
        size_t offset = offset_of_part(at[0]) + at[1] + ((size_t)at[2] << 8), size = at[3] % 16 + 1;
        at += CHANGE_BYTES;
        for (; size-- && at < end; at++, offset++)
            if (offset < spool->size)
                ((uint8_t *)spool->header)[offset] = *at;
    }
}

static bool touch(void *sum, struct piece frame) {
    for (size_t i = 0; i < frame.size; i++)
        *(unsigned *)sum += ((const uint8_t *)frame.bytes)[i];
    return true;
}

static void read_as_recorder(struct spool *spool, struct encoder *encoder) {
    uint32_t seen = 0, ids[PAUSED_SAMPLE_SLOTS];
    for (size_t count = spool_read_paused_samples(spool, &seen, ids); count--;)
        catalog_at(spool_catalog(spool), ids[count]);
    spool_post_skip(spool, FIRST_CATALOG_ID);
    uint64_t cursor = 0;
    for (struct spool_block *block; (block = spool_next_block(spool, &cursor));)
        if (spool_block_take(block))
            touch(&(unsigned){0}, spool_encode_taken(spool, block, encoder));
}

static void walk_as_file(const uint8_t *data, size_t size) {
    int fd = memfd_create("frames", 0);
    ssize_t written = pwrite(fd, data, size, FILE_PAGE_BYTES - 40);
    assert(written == (ssize_t)size);
    bool is_read = frames_copy(fd, FILE_PAGE_BYTES - 40, file_size(fd), touch, &(unsigned){0});
    assert(is_read);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct encoder encoder;
    if (!original.header) {
        struct file_place place = {.at = AT_FDCWD};
        path_join(&place.path, getenv("FPROF_FUZZ_SPOOL") ?: "", "");
        int error = spool_open_at(&original, &place, SPOOL_READ);
        assert(!error);
    }
    if (size < 2)
        return 0;
    // On the heap, where the sanitizer sees a step outside.
    struct spool spool = {.size = original.size, .version = original.version};
    if (data[0] & IS_CUT)
        spool.size = sizeof *spool.header + (original.size - sizeof *spool.header) / 256 * data[1];
    int error = posix_memalign((void **)&spool.header, 64, spool.size);
    assert(!error);
    memcpy(spool.header, original.header, spool.size);
    apply_changes(&spool, data + 1, data + size);

    static _Atomic uint64_t frame_count;
    struct death death = {original.header->process.pid, data[0] & WAS_KILLED, 1};
    struct spool_export export = {.encoder = &encoder,
                                  .sink = touch,
                                  .context = &(unsigned){0},
                                  .death = &death,
                                  .frame_count = &frame_count,
                                  .live_ending = ENDING_LIVE};
    spool_export(&spool, data[0] & IS_LIVE, &export);
    read_as_recorder(&spool, &encoder);
    free(spool.header);
    walk_as_file(data, size);
    return 0;
}
