#include "libraw/store/frame_write.h"

#include <sys/uio.h>
#include <unistd.h>

#include "libraw/os/files.h"

enum { HEADER_BYTES = sizeof(struct padding_header), COMPARED_BYTES = 256 };

size_t padding_before(uint64_t file_size, struct piece frame) {
    size_t room = FILE_PAGE_BYTES - file_size % FILE_PAGE_BYTES;
    return room >= HEADER_BYTES && frame.size + HEADER_BYTES > room ? room : 0;
}

long append_frames(int fd, size_t padding, struct piece frame) {
    static const uint8_t zeros[FILE_PAGE_BYTES];
    struct padding_header header = {PADDING_MAGIC, (uint32_t)(padding - sizeof header)};
    struct iovec parts[] = {
        {&header, padding ? sizeof header : 0},
        {(void *)zeros, padding ? header.size : 0},
        {(void *)frame.bytes, frame.size},
    };
    return KERNEL(SYS_writev, fd, parts, 3);
}

int error_of_write(long written, size_t size) {
    return written < 0 ? (int)written : (size_t)written == size ? 0 : -ENOSPC;
}

// A descriptor that appends cannot write anywhere else, so this opens the same file again.
static int open_for_mending(int fd, const char *path) {
    struct stat appended = {0}, opened = {0};
    int other = kernel_open(path, O_WRONLY | O_NONBLOCK);
    if (other < 0)
        return other;
    KERNEL(SYS_fstat, fd, &appended);
    KERNEL(SYS_fstat, other, &opened);
    if (appended.st_dev == opened.st_dev && appended.st_ino == opened.st_ino)
        return other;
    kernel_close(other);
    return -ESTALE;
}

static bool turn_into_padding(int fd, const char *path, uint64_t start, uint64_t end) {
    struct padding_header header = {PADDING_MAGIC, (uint32_t)(end - start - sizeof header)};
    int other = open_for_mending(fd, path);
    if (other < 0)
        return false;
    bool is_done = KERNEL(SYS_pwrite64, other, &header, sizeof header, start) == sizeof header;
    // On a full disk, this is the room in which the dump can say that it is incomplete.
    if (is_done && header.size)
        KERNEL(SYS_fallocate, other, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
               start + sizeof header, header.size);
    kernel_close(other);
    return is_done;
}

bool mend_own_tear(int fd, const char *path, struct piece frame, size_t written) {
    // Forked processes share the position, so it may be that of another's append.
    long end = KERNEL(SYS_lseek, fd, 0, SEEK_CUR), start = end - (long)written;
    uint8_t found[COMPARED_BYTES] = {0};
    size_t size = written < sizeof found ? written : sizeof found;
    return written >= HEADER_BYTES && written < frame.size && start >= 0 &&
           KERNEL(SYS_pread64, fd, found, size, start) == (long)size &&
           memcmp(found, frame.bytes, size) == 0 &&
           turn_into_padding(fd, path, (uint64_t)start, (uint64_t)end);
}

static bool append_whole(int fd, size_t padding, struct piece frame) {
    size_t size = padding + frame.size;
    return file_size(fd) + size <= kernel_limit(RLIMIT_FSIZE) &&
           !error_of_write(append_frames(fd, padding, frame), size);
}

// A piece that is too short for the header of padding takes in what follows it, of which a copy
// goes to the end first.
static bool widen_tear(struct frame_walk *walk) {
    struct piece next;
    enum walk_result result = frame_walk_next(walk, &next);
    return result == WALK_TORN ||
           (result == WALK_WHOLE && (frame_is_padding(next) || append_whole(walk->fd, 0, next)));
}

static void mend_to_present_end(struct frame_walk *walk, const char *path) {
    walk->end = file_size(walk->fd);
    struct piece piece;
    for (enum walk_result result;
         (result = frame_walk_next(walk, &piece)) == WALK_WHOLE || result == WALK_TORN;) {
        uint64_t start = walk->offset - piece.size;
        if (result == WALK_TORN && (piece.size >= HEADER_BYTES || widen_tear(walk)))
            turn_into_padding(walk->fd, path, start, walk->offset);
    }
}

void mend_tears(int fd, const char *path, uint64_t offset) {
    struct frame_walk walk = {.fd = fd, .offset = offset};
    mend_to_present_end(&walk, path);
    // The last frame may be torn or under way. An append waits for one that is under way, and marks
    // the end of one that is torn.
    if (walk.offset < walk.end && append_whole(fd, HEADER_BYTES, (struct piece){0}))
        mend_to_present_end(&walk, path);
    frame_walk_release(&walk);
}
