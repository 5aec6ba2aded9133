#include "libraw/store/snapshot.h"

#include "libraw/store/dump_file.h"
#include "libraw/store/frame_write.h"
#include "libraw/store/segments.h"
#include "libraw/store/spool_export.h"

struct copy {
    int fd;
    uint64_t size;
    int error;
};

static bool write_frames(void *context, struct piece frames) {
    struct copy *copy = context;
    copy->size += frames.size;
    copy->error = !frames.size ? -ENOMEM
                  : copy->size > kernel_limit(RLIMIT_FSIZE)
                      ? -EFBIG
                      : error_of_write(append_frames(copy->fd, 0, frames), frames.size);
    return !copy->error;
}

static void copy_file(struct copy *copy, int fd, uint64_t offset) {
    if (!copy->error && !frames_copy(fd, offset, write_frames, copy))
        copy->error = copy->error ?: -EIO;
}

// The run's record must come first. Returns where the rest of the dump starts.
static uint64_t copy_opening(struct copy *copy, int dump) {
    uint8_t opening[MAX_OPENING_BYTES] = {0};
    size_t size = read_first_frame(dump, opening, sizeof opening);
    if (size)
        write_frames(copy, (struct piece){opening, size});
    else
        copy->error = -EINVAL;
    return size;
}

static int copy_run(struct copy *copy, int dump, const char *dump_path, struct encoder *encoder) {
    uint64_t rest = copy_opening(copy, dump);
    if (copy->error || !spools_peek(dump_path, encoder, ENDING_SNAPSHOT, write_frames, copy))
        return copy->error;
    struct segments segments;
    segments_open(&segments, dump_path);
    copy->error = segments.error;
    if (!copy->error && segments.dropped_before_ns)
        write_frames(copy, encode_dropped(encoder, segments.dropped_before_ns));
    copy_file(copy, dump, rest);
    for (size_t i = 0; i < segments.count; i++) {
        copy_file(copy, segments.fds[i], 0);
        kernel_close(segments.fds[i]);
    }
    return copy->error;
}

// A rename would replace whatever is there, even a device or the dump itself.
static int check_target(const char *target, const struct stat *dump) {
    struct stat status = {0};
    if (KERNEL(SYS_newfstatat, AT_FDCWD, target, &status, 0) != 0)
        return 0;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
    return status.st_dev == dump->st_dev && status.st_ino == dump->st_ino ? -EBUSY : 0;
}

static int save(int dump, const char *dump_path, const char *target, struct encoder *encoder) {
    struct stat status = {0};
    KERNEL(SYS_fstat, dump, &status);
    int error = S_ISREG(status.st_mode) ? check_target(target, &status) : -ESPIPE;
    if (error)
        return error;
    char number[DECIMAL_BYTES];
    struct path draft;
    path_join(&draft, path_join(&draft, target, ".part"),
              decimal_text(number, unique_key() % 1000000));
    // Nobody who may not read the dump may read its copy.
    struct copy copy = {.fd = (int)KERNEL(SYS_openat, AT_FDCWD, draft.text,
                                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                          status.st_mode & 0666)};
    if (copy.fd < 0)
        return copy.fd;
    error = copy_run(&copy, dump, dump_path, encoder);
    kernel_close(copy.fd);
    error = error ?: (int)KERNEL(SYS_renameat, AT_FDCWD, draft.text, AT_FDCWD, target);
    if (error)
        KERNEL(SYS_unlinkat, AT_FDCWD, draft.text, 0);
    return error;
}

int snapshot_save(const char *dump_path, const char *target, struct encoder *encoder) {
    int dump = kernel_open(dump_path, O_RDONLY | O_NONBLOCK);
    if (dump < 0)
        return dump;
    int error = save(dump, dump_path, target, encoder);
    kernel_close(dump);
    return error;
}
