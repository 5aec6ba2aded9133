#include "libraw/store/dump_file.h"

#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libraw/os/clock.h"
#include "libraw/os/portable.h"
#include "libraw/store/salvage.h"

enum {
    PAGE_BYTES = 4096,
    HIGH_DESCRIPTOR = 1000, // out of the program's way, yet below FD_SETSIZE
    ENDING_ROOM_BYTES = 4096,
    SKIPPABLE_MAGIC = 0x184d2a50,
};

#define DEV_NULL ((dev_t)(1 << 8 | 3))

const char *dump_error_text(int error) {
    switch (error) {
    case DUMP_AT_MAX_SIZE:
        return "it has reached the maximum size";
    case DUMP_IS_A_STREAM:
        return "it is the program's own input or output";
    case -EBUSY:
        return "another program is still writing it";
    case -ESPIPE:
        return "it is not a file";
    case -EOVERFLOW:
        return "the stack or the number of functions is too large";
    default:
        return errno_text(-error);
    }
}

static int open_high(const char *path, int flags) {
    int low = kernel_open(path, O_RDWR | O_APPEND | flags);
    if (low < 0)
        return low;
    uint64_t limit = kernel_limit(RLIMIT_NOFILE);
    int high = (int)KERNEL(SYS_fcntl, low, F_DUPFD_CLOEXEC,
                           limit > HIGH_DESCRIPTOR + 16 ? HIGH_DESCRIPTOR : limit - limit / 8);
    if (high < 0)
        return low;
    kernel_close(low);
    return high;
}

static bool is_the_dump(const struct dump_file *file, const struct stat *status) {
    return status->st_dev == file->device && status->st_ino == file->inode;
}

static bool holds_descriptor(const struct dump_file *file, struct stat *status) {
    return KERNEL(SYS_fstat, file->fd, status) == 0 && is_the_dump(file, status);
}

static bool is_standard_stream(const struct dump_file *file) {
    struct stat status = {0};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != file->fd && KERNEL(SYS_fstat, fd, &status) == 0 && is_the_dump(file, &status))
            return true;
    return false;
}

// Makes sure of the descriptor. Returns the size of the dump, or an error.
static long current_size(struct dump_file *file) {
    struct stat status = {0};
    if (holds_descriptor(file, &status))
        return status.st_size;
    int fd = file->fd = open_high(file->path.text, 0);
    if (fd < 0)
        return fd;
    if (holds_descriptor(file, &status))
        return status.st_size;
    kernel_close(fd);
    file->fd = -1;
    return -ESTALE;
}

static int write_whole(struct dump_file *file, struct piece frame, size_t padding) {
    static const uint8_t zeros[PAGE_BYTES];
    uint32_t skippable[2] = {SKIPPABLE_MAGIC, (uint32_t)(padding - sizeof skippable)};
    struct iovec parts[] = {
        {skippable, padding ? sizeof skippable : 0},
        {(void *)zeros, padding ? skippable[1] : 0},
        {(void *)frame.bytes, frame.size},
    };
    long written = KERNEL(SYS_writev, file->fd, parts, 3);
    if (written < 0)
        return (int)written;
    return (size_t)written == padding + frame.size ? 0 : -ENOSPC;
}

static void undo_append(struct dump_file *file, uint64_t start, uint64_t end) {
    long size = current_size(file);
    // A write stops only between pages. Any other size means that someone has written since.
    if (size > (long)start && size < (long)end && size % PAGE_BYTES == 0)
        KERNEL(SYS_ftruncate, file->fd, start);
}

int dump_file_append(struct dump_file *file, struct piece frame, enum append_kind kind,
                     struct spool_header *spool) {
    long size = frame.size ? current_size(file) : -ENOMEM;
    if (size < 0)
        return (int)size;
    // A dying process can tear a write only at the end of a page, so a late frame starts a new one.
    size_t room = PAGE_BYTES - (size_t)size % PAGE_BYTES, padding = 0;
    if (kind == APPEND_LATE && room >= 8 && frame.size + 8 > room)
        padding = room;
    uint64_t end = (uint64_t)size + padding + frame.size;
    if (file->is_regular) {
        uint64_t limit = kernel_limit(RLIMIT_FSIZE);
        uint64_t kept = kind == APPEND_ENDING ? 0 : ENDING_ROOM_BYTES;
        if (file->max_size && end + kept > file->max_size)
            return DUMP_AT_MAX_SIZE;
        if (end + kept > limit)
            return -EFBIG;
    }
    if (spool) {
        spool->append_start = (uint64_t)size;
        spool->append_end = end;
    }
    int error = write_whole(file, frame, padding);
    if (error)
        undo_append(file, (uint64_t)size, end);
    if (spool)
        spool->append_end = 0;
    return error;
}

void dump_file_undo_torn_append(struct dump_file *file, const struct spool_header *spool) {
    undo_append(file, spool->append_start, spool->append_end);
}

static int move_aside(const char *path) {
    struct path old;
    return (int)KERNEL(SYS_renameat, AT_FDCWD, path, AT_FDCWD, path_join(&old, path, OLD_SUFFIX));
}

// Returns whether there was one.
static bool remove_old(const char *path) {
    struct path old;
    return KERNEL(SYS_unlinkat, AT_FDCWD, path_join(&old, path, OLD_SUFFIX), 0) == 0;
}

// Returns whether the rank had a dump, current or old.
static bool retire_rank(const char *path) {
    int fd = kernel_open(path, O_RDONLY);
    if (fd < 0)
        return remove_old(path);
    if (KERNEL(SYS_flock, fd, LOCK_EX | LOCK_NB) == 0)
        move_aside(path);
    kernel_close(fd);
    return true;
}

// Reports take every rank that they find, so the dumps must all be of this job, and the old ones
// all of the one before. Rank 0 sees to the ranks that this job lacks.
static void align_ranks(const char *path, bool had_dump) {
    struct rank own = rank_of_process();
    struct path name;
    const char *suffix = strrchr(path, '.');
    if (!own.number || !suffix || strcmp(suffix, path_join(&name, RANK_SUFFIX, own.number)) != 0)
        return;
    if (!had_dump)
        remove_old(path);
    for (uint64_t rank = own.job_size; rank && strcmp(own.number, "0") == 0; rank++) {
        struct packer text = packer_over(name.text, sizeof name.text);
        pack_bytes(&text, path, strlen(path) - 1);
        pack_decimal(&text, rank);
        if (!retire_rank(packer_text(&text)))
            return;
    }
}

// Returns -EAGAIN if the file at the path has changed, so that the caller must start over.
static int claim_descriptor(struct dump_file *file, enum dump_claim claim, struct encoder *encoder,
                            const struct run_facts *run, bool *has_moved) {
    struct stat status = {0};
    KERNEL(SYS_fstat, file->fd, &status);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->is_regular = S_ISREG(status.st_mode);
    if (status.st_rdev != DEV_NULL && is_standard_stream(file))
        return DUMP_IS_A_STREAM;
    if (!file->is_regular)
        return S_ISCHR(status.st_mode) ? 0 : -ESPIPE;

    bool live = KERNEL(SYS_flock, file->fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK;
    if (live && claim == CLAIM_NEW)
        return -EBUSY;
    while (live && KERNEL(SYS_flock, file->fd, LOCK_SH) == -EINTR) {
    }
    if (KERNEL(SYS_newfstatat, AT_FDCWD, file->path.text, &status, 0) < 0 ||
        !is_the_dump(file, &status))
        return -EAGAIN;

    int error = 0;
    if (!live && status.st_size == 0) {
        align_ranks(file->path.text, *has_moved);
        salvage_discard(file->path.text);
        error = dump_file_append(file, encode_run(encoder, run), APPEND_ENDING, NULL);
    } else if (!live && claim != CLAIM_JOIN && !salvage_sweep(file, encoder, NULL)) {
        *has_moved = true;
        return move_aside(file->path.text) ?: -EAGAIN;
    }
    KERNEL(SYS_flock, file->fd, LOCK_SH);
    file->lock = kernel_map(NULL, 1, PROT_NONE, MAP_SHARED, file->fd, 0);
    return error;
}

int dump_file_open(struct dump_file *file, const char *path, enum dump_claim claim,
                   struct encoder *encoder, const struct run_facts *run) {
    int error = -EAGAIN;
    bool has_moved = false;
    path_join(&file->path, path, "");
    file->lock = NULL;
    for (int attempt = 0; error == -EAGAIN && attempt < 100; attempt++) {
        file->fd = open_high(path, O_CREAT);
        error = file->fd < 0 ? file->fd : claim_descriptor(file, claim, encoder, run, &has_moved);
        if (error)
            dump_file_close(file);
    }
    return error;
}

void dump_file_close(struct dump_file *file) {
    struct stat status = {0};
    if (holds_descriptor(file, &status))
        kernel_close(file->fd);
    kernel_unmap(file->lock, 1);
    file->fd = -1;
    file->lock = NULL;
}

uint64_t unique_key(void) {
    uint64_t random = 0;
    KERNEL(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    return (random ^ kernel_clock_ns(CLOCK_REALTIME) ^ (uint64_t)KERNEL(SYS_getpid) << 40) >> 1;
}

void run_facts_start(struct run_facts *run) {
    run->key = unique_key();
    run->realtime_ns = kernel_clock_ns(CLOCK_REALTIME);
    run->monotonic_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    host_name(run->host, sizeof run->host);
}
