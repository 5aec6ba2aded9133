#include "libraw/store/spool_writer.h"

#include <sys/auxv.h>
#include <sys/file.h>

#include "libraw/store/dump_access.h"

static int open_by_name(const struct spool_writer *spool) {
    struct file_place place;
    if (!*spool->name)
        return -ENOENT;
    return place_open(shelf_place(&spool->file->folder, spool->shelf, spool->name, &place), O_RDWR);
}

// Maps a new chunk of the file at `at`, or anywhere, and gives its offset. Returns NULL on failure.
static void *add_chunk(struct spool_writer *spool, void *at, size_t size, uint64_t *offset) {
    size_t page = getauxval(AT_PAGESZ);
    size = (size + page - 1) / page * page;
    bool is_held = *spool->name && held_file_check(&spool->file->spool, &(struct stat){0});
    int fd = is_held ? spool->file->spool.fd : open_by_name(spool);
    int error = fd < 0 ? fd : file_reserve(fd, spool->size, size);
    void *chunk = error ? NULL
                        : kernel_map(at, size, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | (at ? MAP_FIXED : 0), fd, spool->size);
    if (fd >= 0 && !is_held)
        kernel_close(fd);
    if (chunk) {
        *offset = spool->size;
        spool->size += size;
    } else if (spool->header) {
        spool->header->growth_error = error ? (uint32_t)-error : ENOMEM;
    }
    return chunk;
}

// Returns whether to try again: a sweep removes an empty folder, and a spool that it takes for
// dead.
static bool create_locked(struct spool_writer *spool) {
    const struct live_folder *folder = &spool->file->folder;
    bool has_folder = spool->shelf == SHELF_OWN && live_folder_make(folder);
    int fd = shelf_create(folder, spool->shelf, spool->name, O_RDWR | O_EXCL);
    if (fd < 0)
        return fd == -ENOENT && has_folder;
    struct stat status = {0};
    KERNEL(SYS_flock, fd, LOCK_EX);
    KERNEL(SYS_fstat, fd, &status);
    if (file_prepare_for_mapping(fd) != 0) {
        shelf_remove_file(folder, spool->shelf, spool->name);
    } else if (status.st_nlink) {
        // The lock has a mapping of its own, which a child does not inherit.
        spool->lock = kernel_map(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
        KERNEL(SYS_madvise, spool->lock, 1, MADV_DONTFORK);
    }
    kernel_close(fd);
    return !status.st_nlink;
}

// Returns whether the lock has outlived its descriptor.
static bool test_lock(struct spool_writer *spool) {
    int fd = open_by_name(spool);
    if (fd < 0)
        return false;
    long result = KERNEL(SYS_flock, fd, LOCK_SH | LOCK_NB);
    kernel_close(fd);
    return result == -EWOULDBLOCK;
}

static void create_file(struct spool_writer *spool, uint64_t key) {
    if (spool->file->ledger->state == LEDGER_CLOSED && dump_reach(spool->file) == -ESTALE)
        return; // the folder is another run's
    spool_name_make(spool->name, key);
    for (enum shelf shelf = SHELF_OWN; shelf < SHELVES && !spool->lock; shelf++) {
        spool->shelf = shelf;
        for (int attempt = 0; attempt < 100 && create_locked(spool); attempt++) {
        }
    }
    if (!spool->lock || dump_stay_in_run(spool->file) == -ESTALE)
        return;
    bool lock_lasts = test_lock(spool);
    if ((spool->header = add_chunk(spool, NULL, sizeof *spool->header, &(uint64_t){0})))
        spool->header->lock_lasts = lock_lasts;
}

bool spool_writer_create(struct spool_writer *spool, struct dump_file *file,
                         const struct process_facts *process) {
    *spool = (struct spool_writer){.file = file};
    held_file_close(&file->spool); // a parent's
    if (file->is_regular)
        create_file(spool, process->key);
    if (!spool->header) {
        spool_writer_remove(spool);
        if (!(spool->header = kernel_allocate(sizeof *spool->header)))
            return false;
    }
    spool->header->process = *process;
    atomic_thread_fence(memory_order_release);
    spool->header->magic = SPOOL_MAGIC;
    file->member_pid = (uint32_t)KERNEL(SYS_getpid);
    dump_stop_holding(file);
    return true;
}

void spool_writer_hold(struct spool_writer *spool) {
    struct dump_file *file = spool->file;
    struct stat status;
    live_folder_hold_workers(&file->folder);
    int fd = held_file_check(&file->spool, &status) ? -1 : open_by_name(spool);
    if (fd >= 0)
        file->spool = hold_file(fd, &status);
    if (!file->is_guest)
        dump_reach(file); // the program may have closed it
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
    if (catalog.size == mirrored || !*spool->name)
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
    if (!*spool->name)
        return;
    if (!shelf_remove_file(&spool->file->folder, spool->shelf, spool->name) && spool->header)
        spool->header->is_removed = true;
    held_file_close(&spool->file->spool);
    *spool->name = '\0';
}

void spool_writer_release(struct spool_writer *spool) {
    kernel_unmap(spool->header, sizeof *spool->header);
    kernel_unmap(spool->catalog, spool->catalog_capacity);
    kernel_unmap(spool->lock, 1);
    *spool = (struct spool_writer){0};
}
