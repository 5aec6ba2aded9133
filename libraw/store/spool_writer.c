#include "libraw/store/spool_writer.h"

#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "libraw/os/kernel.h"
#include "libraw/store/salvage.h"

// A page that has no disk space behind it would raise SIGBUS when the disk is full.
static long preallocate(int fd, uint64_t offset, size_t size) {
    static const uint8_t zeros[4096];
    if (offset + size > kernel_limit(RLIMIT_FSIZE))
        return -EFBIG;
    long result = KERNEL(SYS_fallocate, fd, 0, offset, size);
    if (result != -EOPNOTSUPP)
        return result;
    for (size_t done = 0; done < size; done += sizeof zeros)
        if (KERNEL(SYS_pwrite64, fd, zeros, sizeof zeros, offset + done) != sizeof zeros)
            return -ENOSPC;
    return 0;
}

// Maps a new chunk of the file at `at`, or anywhere, and gives its offset. Returns NULL on failure.
static void *add_chunk(struct spool_writer *spool, void *at, size_t size, uint64_t *offset) {
    size_t page = getauxval(AT_PAGESZ);
    size = (size + page - 1) / page * page;
    int fd = kernel_open(spool->path.text, O_RDWR);
    long error = fd < 0 ? fd : preallocate(fd, spool->size, size);
    void *chunk = error ? NULL
                        : kernel_map(at, size, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | (at ? MAP_FIXED : 0), fd, spool->size);
    if (fd >= 0)
        kernel_close(fd);
    if (chunk) {
        *offset = spool->size;
        spool->size += size;
    } else if (spool->header) {
        spool->header->growth_error = error ? (uint32_t)-error : ENOMEM;
    }
    return chunk;
}

// Returns whether to try again: a sweep removes an empty folder, and a spool that is not yet
// locked.
static bool create_locked(struct spool_writer *spool, const char *folder) {
    long made = KERNEL(SYS_mkdirat, AT_FDCWD, folder, 0777);
    int fd = kernel_open(spool->path.text, O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd == -ENOENT && (made == 0 || made == -EEXIST);
    struct stat status = {0};
    KERNEL(SYS_flock, fd, LOCK_EX);
    KERNEL(SYS_fstat, fd, &status);
    if (status.st_nlink) {
        // The lock has a mapping of its own, which a child does not inherit.
        spool->lock = kernel_map(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
        KERNEL(SYS_madvise, spool->lock, 1, MADV_DONTFORK);
    }
    kernel_close(fd);
    return !status.st_nlink;
}

bool spool_writer_open(struct spool_writer *spool, const char *dump_path, uint64_t key) {
    *spool = (struct spool_writer){0};
    if (dump_path) {
        struct path folder;
        struct packer name = packer_over(spool->path.text, sizeof spool->path.text);
        pack_text(&name, path_join(&folder, dump_path, LIVE_SUFFIX));
        pack_text(&name, "/");
        pack_spool_prefix(&name);
        pack_decimal(&name, key % 1000000000);
        packer_text(&name);
        for (int attempt = 0; attempt < 100 && create_locked(spool, folder.text); attempt++) {
        }
    }
    uint64_t offset;
    if (!spool->lock || !(spool->header = add_chunk(spool, NULL, sizeof *spool->header, &offset))) {
        spool_writer_remove(spool);
        spool->header = kernel_allocate(sizeof *spool->header);
    }
    return spool->header != NULL;
}

struct spool_block *spool_writer_add_block(struct spool_writer *spool, struct spool_block *old) {
    uint64_t offset;
    struct spool_block *block = add_chunk(spool, old, sizeof *block, &offset);
    if (block) {
        block->revision = 1;
        block->older_block = spool->header->newest_block;
        spool->header->newest_block = offset;
    } else if ((block = kernel_map(old, sizeof *block, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | (old ? MAP_FIXED : 0), -1, 0))) {
        block->revision = 1;
    }
    return block;
}

void spool_writer_mirror(struct spool_writer *spool, struct catalog_view catalog) {
    struct spool_header *header = spool->header;
    size_t mirrored = header->catalog_size;
    if (catalog.size == mirrored || !*spool->path.text)
        return;
    if (catalog.size > spool->catalog_capacity) {
        uint64_t offset;
        size_t capacity = 2 * catalog.size + (16 << 10);
        uint8_t *copy = add_chunk(spool, NULL, capacity, &offset);
        if (!copy)
            return;
        memcpy(copy, catalog.bytes, mirrored);
        header->catalog_offset = offset;
        kernel_unmap(spool->catalog, spool->catalog_capacity);
        spool->catalog = copy;
        spool->catalog_capacity = capacity;
    }
    memcpy(spool->catalog + mirrored, catalog.bytes + mirrored, catalog.size - mirrored);
    header->catalog_size = catalog.size;
}

void spool_writer_remove(struct spool_writer *spool) {
    if (*spool->path.text)
        KERNEL(SYS_unlinkat, AT_FDCWD, spool->path.text, 0);
    *spool->path.text = '\0';
}

void spool_writer_release(struct spool_writer *spool) {
    kernel_unmap(spool->header, sizeof *spool->header);
    kernel_unmap(spool->catalog, spool->catalog_capacity);
    kernel_unmap(spool->lock, 1);
    *spool = (struct spool_writer){0};
}
