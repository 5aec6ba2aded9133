#include "libraw/store/salvage.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "libraw/os/clock.h"

struct spool {
    const struct spool_header *header; // NULL if the file is not, or not yet, a spool
    size_t size;
    bool live;
    const char *name;
};

struct export {
    struct encoder *encoder;
    frame_sink *sink;
    void *context;
    const struct death *death;
};

void pack_spool_prefix(struct packer *name) {
    // A pid alone comes round again, at once in a container. Field 22 is the process's start time.
    char status[1024] = "";
    kernel_read_file("/proc/self/stat", status, sizeof status);
    const char *field = strrchr(status, ')');
    for (int number = 2; field && number < 22; number++)
        field = strchr(field + 1, ' ');
    const char *end = field ? strchr(field + 1, ' ') : NULL;
    pack_decimal(name, (uint64_t)KERNEL(SYS_getpid));
    pack_text(name, "-");
    if (end)
        pack_bytes(name, field + 1, (size_t)(end - field - 1));
    pack_text(name, "-");
}

struct piece snapshot_block(struct encoder *encoder, const struct process_facts *process,
                            const struct spool_block *block, struct catalog_view catalog,
                            void (*amend)(struct frame_facts *, const void *),
                            const void *context) {
    uint32_t revision = atomic_load(&block->revision);
    if (revision % 2 || block->state == BLOCK_FREE)
        return (struct piece){0};
    struct frame_facts facts = block->facts;
    if (amend)
        amend(&facts, context);
    struct piece frame = encode_events(encoder, process, &facts, block, catalog);
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&block->revision) == revision ? frame : (struct piece){0};
}

static void alive_until_death(struct frame_facts *facts, const void *death) {
    facts->alive_ns = ((const struct death *)death)->time_ns;
}

static const void *chunk_at(const struct spool *spool, uint64_t offset, uint64_t size) {
    bool inside =
        offset && offset % 64 == 0 && offset <= spool->size && size <= spool->size - offset;
    return inside ? (const uint8_t *)spool->header + offset : NULL;
}

static bool export_spool(const struct spool *spool, const struct export *export) {
    const struct spool_header *header = spool->header;
    struct process_facts process = header->process;
    struct catalog_view catalog = {.size = atomic_load(&header->catalog_size)};
    catalog.bytes = chunk_at(spool, atomic_load(&header->catalog_offset), catalog.size);
    if (!catalog.bytes || catalog.size > MAX_CATALOG_BYTES)
        catalog.size = 0;
    const struct death *death = export->death;
    bool signaled = death && death->signal && death->pid == process.pid;

    uint64_t offset = atomic_load(&header->newest_block);
    for (const struct spool_block *block; (block = chunk_at(spool, offset, sizeof *block));) {
        bool ran_to_the_end = signaled && block->state == BLOCK_FILLING && !block->retired &&
                              block->switches == header->switches;
        struct piece frame = snapshot_block(export->encoder, &process, block, catalog,
                                            ran_to_the_end ? alive_until_death : NULL, death);
        if (frame.size && !export->sink(export->context, frame))
            return false;
        offset = block->older_block < offset ? block->older_block : 0;
    }
    if (process.ending == ENDING_NONE && header->growth_error && !spool->live) {
        process.ending = ENDING_CUT;
        process.ending_code = header->growth_error;
    } else if (process.ending == ENDING_NONE) {
        process.ending = spool->live ? ENDING_LIVE : signaled ? ENDING_SIGNALED : ENDING_VANISHED;
        process.ending_code = signaled ? death->signal : 0;
    }
    return export->sink(export->context, encode_process(export->encoder, &process, catalog));
}

// Returns whether to remove the spool.
typedef bool spool_visitor(const struct spool *spool, void *context);

static void visit_spool(int folder, const char *name, int lock, spool_visitor *visit,
                        void *context) {
    int fd = (int)KERNEL(SYS_openat, folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (fd < 0)
        return;
    // Without working locks every spool counts as live, and none is removed.
    struct spool spool = {.live = KERNEL(SYS_flock, fd, lock | LOCK_NB) < 0, .name = name};
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    if (S_ISREG(status.st_mode) && status.st_nlink && !(spool.live && lock == LOCK_EX)) {
        spool.size = (size_t)status.st_size;
        const struct spool_header *header =
            spool.size < SPOOL_HEADER_1_BYTES
                ? NULL
                : kernel_map(NULL, spool.size, PROT_READ, MAP_SHARED, fd, 0);
        spool.header = header && (header->magic == SPOOL_MAGIC || header->magic == SPOOL_MAGIC_1)
                           ? header
                           : NULL;
        if (visit(&spool, context))
            KERNEL(SYS_unlinkat, folder, name, 0);
        kernel_unmap(header, spool.size);
    }
    kernel_close(fd);
}

// With LOCK_EX it visits only dead spools, and is the only one to do so.
static void visit_spools(const char *dump_path, int lock, spool_visitor *visit, void *context) {
    struct path path;
    int folder = kernel_open(path_join(&path, dump_path, LIVE_SUFFIX), O_RDONLY | O_DIRECTORY);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char listing[4096] = "";
    for (long size; (size = KERNEL(SYS_getdents64, folder, listing, sizeof listing)) > 0;) {
        const struct dirent64 *entry;
        for (long at = 0; at < size; at += entry->d_reclen) {
            entry = (const void *)(listing + at);
            if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
                visit_spool(folder, entry->d_name, lock, visit, context);
        }
    }
    kernel_close(folder);
}

static void remove_folder(const char *dump_path) {
    struct path folder;
    KERNEL(SYS_unlinkat, AT_FDCWD, path_join(&folder, dump_path, LIVE_SUFFIX), AT_REMOVEDIR);
}

struct sweep {
    struct export export;
    struct dump_file *file;
    char own_prefix[64];
    bool found_own;
    int error;
};

static bool append_frame(void *context, struct piece frame) {
    struct sweep *sweep = context;
    sweep->error = dump_file_append(sweep->file, frame, APPEND_PLAIN, NULL);
    return !sweep->error;
}

static bool sweep_spool(const struct spool *spool, void *context) {
    struct sweep *sweep = context;
    if (!spool->header)
        return true;
    sweep->found_own |= strncmp(spool->name, sweep->own_prefix, strlen(sweep->own_prefix)) == 0;
    dump_file_undo_torn_append(sweep->file, spool->header);
    if (export_spool(spool, &sweep->export))
        return true;
    // What did not fit stays for readers, unless it was never meant to, or recording had stopped.
    struct process_facts process = spool->header->process;
    if (process.ending != ENDING_CUT) {
        if (sweep->error != DUMP_AT_MAX_SIZE)
            return false;
        process.ending = ENDING_CUT;
        process.ending_code = 0;
    }
    dump_file_append(sweep->file,
                     encode_process(sweep->export.encoder, &process, (struct catalog_view){0}),
                     APPEND_ENDING, NULL);
    return true;
}

bool salvage_sweep(struct dump_file *file, struct encoder *encoder, const struct death *death) {
    struct sweep sweep = {.export = {encoder, append_frame, &sweep, death}, .file = file};
    struct packer prefix = packer_over(sweep.own_prefix, sizeof sweep.own_prefix);
    pack_spool_prefix(&prefix);
    packer_text(&prefix);
    visit_spools(file->path.text, LOCK_EX, sweep_spool, &sweep);
    remove_folder(file->path.text);
    return sweep.found_own;
}

static bool discard_spool(const struct spool *spool, void *context) {
    (void)spool, (void)context;
    return true;
}

void salvage_discard(const char *dump_path) {
    struct path path;
    visit_spools(dump_path, LOCK_SH, discard_spool, NULL);
    KERNEL(SYS_unlinkat, AT_FDCWD, path_join(&path, dump_path, LIVE_SUFFIX WARNED_FILE), 0);
    KERNEL(SYS_unlinkat, AT_FDCWD, path_join(&path, dump_path, LIVE_SUFFIX TICKER_FILE), 0);
    remove_folder(dump_path);
}

static bool peek_spool(const struct spool *spool, void *export) {
    if (spool->header)
        export_spool(spool, export);
    return false;
}

void salvage_peek(const char *dump_path, struct encoder *encoder, frame_sink *sink, void *context) {
    visit_spools(dump_path, LOCK_SH, peek_spool, &(struct export){encoder, sink, context, NULL});
}
