#include "libraw/store/snapshot.h"

#include "libraw/store/dump_file.h"
#include "libraw/store/frame_write.h"
#include "libraw/store/spool_export.h"

static bool write_frames(void *context, struct piece frames) {
    struct snapshot *snapshot = context;
    snapshot->size += frames.size;
    if (!frames.size || snapshot->size > kernel_limit(RLIMIT_FSIZE))
        snapshot->error = frames.size ? -EFBIG : -ENOMEM;
    else
        snapshot->error = error_of_write(append_frames(snapshot->fd, 0, frames), frames.size);
    return !snapshot->error;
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

// Returns a descriptor or an error.
static int create_draft(struct snapshot *snapshot, int dump, const char *target) {
    struct stat status = {0};
    KERNEL(SYS_fstat, dump, &status);
    int error = S_ISREG(status.st_mode) ? check_target(target, &status) : -ESPIPE;
    if (error)
        return error;
    char number[DECIMAL_BYTES];
    path_join(&snapshot->target, target, "");
    path_join(&snapshot->draft, path_join(&snapshot->draft, target, ".part"),
              decimal_text(number, unique_key() % 1000000));
    // Nobody who may not read the dump may read its copy.
    return (int)KERNEL(SYS_openat, AT_FDCWD, snapshot->draft.text,
                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0666);
}

static bool keep_frame_for_later(void *context, struct piece frame) {
    struct snapshot *snapshot = context;
    size_t size = snapshot->spooled_size + frame.size;
    uint8_t *old = snapshot->spooled;
    if (size > snapshot->spooled_capacity && (snapshot->spooled = kernel_allocate(2 * size))) {
        if (old)
            memcpy(snapshot->spooled, old, snapshot->spooled_size);
        kernel_unmap(old, snapshot->spooled_capacity);
        snapshot->spooled_capacity = 2 * size;
    }
    if (!frame.size || !snapshot->spooled) {
        snapshot->spooled = snapshot->spooled ?: old;
        snapshot->error = -ENOMEM;
        return false;
    }
    memcpy(snapshot->spooled + snapshot->spooled_size, frame.bytes, frame.size);
    snapshot->spooled_size = size;
    return true;
}

// Encodes what cannot wait, and notes how far each file goes.
static void capture(struct snapshot *snapshot, const char *dump_path,
                    const struct live_folder *folder, struct encoder *encoder) {
    if (!spools_peek_in(folder, dump_path, encoder, ENDING_SNAPSHOT, keep_frame_for_later,
                        snapshot))
        return;
    struct segments segments;
    segments_open_in(&segments, folder);
    for (size_t i = 0; i < segments.count; i++)
        snapshot->parts[snapshot->part_count++] =
            (struct snapshot_part){segments.fds[i], file_size(segments.fds[i])};
    snapshot->parts[0].size = file_size(snapshot->parts[0].fd);
    if (!(snapshot->error = segments.error) && segments.dropped_before_ns)
        keep_frame_for_later(snapshot, encode_dropped(encoder, segments.dropped_before_ns));
}

int snapshot_begin(struct snapshot *snapshot, const char *dump_path,
                   const struct live_folder *folder, const char *target, struct encoder *encoder) {
    int dump = kernel_open(dump_path, O_RDONLY | O_NONBLOCK);
    if (dump < 0)
        return dump;
    *snapshot = (struct snapshot){.parts = {{.fd = dump}}, .part_count = 1};
    if ((snapshot->fd = create_draft(snapshot, dump, target)) < 0) {
        kernel_close(dump);
        return snapshot->fd;
    }
    capture(snapshot, dump_path, folder, encoder);
    return snapshot->error ? snapshot_finish(snapshot) : 0;
}

int snapshot_finish(struct snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->part_count && !snapshot->error; i++) {
        const struct snapshot_part *part = &snapshot->parts[i];
        if (!frames_copy(part->fd, 0, part->size, write_frames, snapshot))
            snapshot->error = snapshot->error ?: -EIO;
    }
    if (!snapshot->error && snapshot->spooled_size)
        write_frames(snapshot, (struct piece){snapshot->spooled, snapshot->spooled_size});
    kernel_unmap(snapshot->spooled, snapshot->spooled_capacity);
    snapshot_leave(snapshot);
    int error = snapshot->error
                    ?: (int)KERNEL(SYS_renameat, AT_FDCWD, snapshot->draft.text, AT_FDCWD,
                                   snapshot->target.text);
    if (error)
        KERNEL(SYS_unlinkat, AT_FDCWD, snapshot->draft.text, 0);
    return error;
}

void snapshot_leave(const struct snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->part_count; i++)
        kernel_close(snapshot->parts[i].fd);
    kernel_close(snapshot->fd);
}

int snapshot_save(const char *dump_path, const char *target, struct encoder *encoder) {
    struct live_folder folder;
    struct snapshot snapshot;
    live_folder_find(&folder, dump_path);
    return snapshot_begin(&snapshot, dump_path, &folder, target, encoder)
               ?: snapshot_finish(&snapshot);
}
