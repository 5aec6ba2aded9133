#include "libraw/store/segment_writer.h"

#include "libraw/os/clock.h"
#include "libraw/store/dump_access.h"
#include "libraw/store/frame_write.h"
#include "libraw/store/segments.h"

// A segment is this fraction of the size or the duration that is kept.
enum { SEGMENTS_KEPT = 8 };

enum { PATIENCE_MS = 100 };

static void raise_to(_Atomic uint64_t *value, uint64_t least) {
    for (uint64_t old = *value; old < least && !atomic_compare_exchange_weak(value, &old, least);) {
    }
}

static _Atomic uint64_t *end_ns_of(struct ledger *ledger, uint64_t number) {
    return &ledger->segment_end_ns[number % (2 * MAX_SEGMENTS)];
}

static void remove_segment(const struct dump_file *file, const struct ledger *ledger,
                           uint64_t number) {
    shelf_remove_file(&file->folder, segment_shelf(ledger), segment_name(number).text);
}

static uint64_t size_of_segment(const struct dump_file *file, uint64_t number) {
    struct file_place place;
    struct stat status = {0};
    shelf_place(&file->folder, segment_shelf(file->ledger), segment_name(number).text, &place);
    KERNEL(SYS_newfstatat, place.at, place.path.text, &status, AT_SYMLINK_NOFOLLOW);
    return (uint64_t)status.st_size;
}

// How much the full segments may hold. The dump itself is large only if an earlier process of the
// run has joined its own to it.
static uint64_t room_for_full_segments(struct dump_file *file) {
    long dump_size = file->is_guest ? 0 : dump_reach(file);
    uint64_t keep = file->ledger->keep_last.bytes, room = keep;
    if (dump_size > 0 && (uint64_t)dump_size > keep / 4 * 3)
        room = (uint64_t)dump_size < keep / 2 * 3 ? keep / 4 * 7 - (uint64_t)dump_size : keep / 4;
    return room - keep / SEGMENTS_KEPT;
}

// The segment that has just been filled stays whatever its size, unless it is too old.
static void drop_oldest(struct dump_file *file, uint64_t now_ns) {
    uint64_t room = room_for_full_segments(file), bytes = 0;
    struct ledger *ledger = file->ledger;
    uint64_t oldest = first_segment(ledger), newest = ledger->newest_segment, kept = newest;
    for (; kept > oldest && newest - kept < MAX_SEGMENTS - 2; kept--) {
        bytes += size_of_segment(file, kept - 1);
        uint64_t duration_ns = ledger->keep_last.ns, end_ns = *end_ns_of(ledger, kept - 1);
        if ((kept < newest && bytes > room) ||
            (duration_ns && end_ns < now_ns && now_ns - end_ns > duration_ns))
            break;
    }
    // The time comes first, so that no reader misses a segment without knowing why.
    for (uint64_t number = oldest; number < kept && number - oldest < MAX_SEGMENTS; number++)
        raise_to(&ledger->dropped_before_ns, *end_ns_of(ledger, number));
    for (uint64_t number = oldest; number < kept && number - oldest < MAX_SEGMENTS; number++)
        remove_segment(file, ledger, number);
    raise_to(&ledger->oldest_segment, kept);
}

// Returns whether this writer was the one to do it.
static bool start_next(struct ledger *ledger, uint64_t number, uint64_t now_ns) {
    raise_to(&ledger->newest_start_ns, now_ns);
    return atomic_compare_exchange_strong(&ledger->newest_segment, &number, number + 1);
}

static bool is_full(const struct ledger *ledger, uint64_t size_with_frame, uint64_t now_ns) {
    struct keep_last keep = ledger->keep_last;
    return keep.bytes && (size_with_frame > keep.bytes / SEGMENTS_KEPT ||
                          (keep.ns && now_ns > ledger->newest_start_ns + keep.ns / SEGMENTS_KEPT));
}

static int open_newest(struct dump_file *file, uint64_t *number) {
    *number = file->ledger->newest_segment;
    return shelf_create(&file->folder, segment_shelf(file->ledger), segment_name(*number).text,
                        O_WRONLY | O_APPEND);
}

// A segment is open only for an append, or an idle process would keep a dropped one on the disk.
static int open_for_append(struct dump_file *file, uint64_t *number) {
    int fd = open_newest(file, number);
    // Root may have created the segment, and be about to let the workers write it.
    for (int waited = 0; fd == -EACCES && file->folder.workers.inode && waited < PATIENCE_MS;
         waited++) {
        pause_briefly();
        fd = open_newest(file, number);
    }
    if (fd == -EMFILE && held_file_check(&file->dump, &(struct stat){0})) {
        // The program has no descriptor left, so the dump lends its own.
        kernel_close(file->dump.fd);
        file->dump.fd = -1;
        fd = open_newest(file, number);
    } else if (fd == -ENOENT && !file->is_guest && dump_reach(file) >= 0 &&
               !dump_rejoin_ledger(file)) {
        fd = open_newest(file, number);
    }
    return fd;
}

// Returns -EAGAIN if the segment was dropped meanwhile.
static int try_append(struct dump_file *file, struct piece frame, bool may_rotate, uint64_t room) {
    uint64_t number, now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    int fd = open_for_append(file, &number);
    uint64_t size = fd < 0 ? 0 : file_size(fd);
    if (size && may_rotate && is_full(file->ledger, size + frame.size, now_ns)) {
        kernel_close(fd);
        if (start_next(file->ledger, number, now_ns))
            drop_oldest(file, now_ns);
        fd = open_for_append(file, &number);
        size = fd < 0 ? 0 : file_size(fd);
    }
    if (fd < 0)
        return fd;
    raise_to(end_ns_of(file->ledger, number), now_ns);
    int error = size + frame.size > room ? DUMP_AT_MAX_SIZE
                : size + frame.size > kernel_limit(RLIMIT_FSIZE)
                    ? -EFBIG
                    : error_of_write(append_frames(fd, 0, frame), frame.size);
    kernel_close(fd);
    if (number >= file->ledger->oldest_segment)
        return error;
    remove_segment(file, file->ledger, number); // which this writer may have made anew
    return -EAGAIN;
}

int segment_append(struct dump_file *file, struct piece frame, bool may_rotate, uint64_t room) {
    int error = -EAGAIN;
    for (int attempt = 0; error == -EAGAIN && attempt < 100; attempt++)
        error = try_append(file, frame, may_rotate, room);
    if (file->dump.fd < 0)
        dump_reach(file); // takes back the number that was lent
    return error;
}

static bool copy_to_dump(void *context, struct piece frames) {
    long size = frames.size ? dump_reach(context) : -ENOMEM;
    return size >= 0 && !dump_write(context, (uint64_t)size, 0, frames);
}

static bool join_set(struct dump_file *file, struct ledger *ledger, struct encoder *encoder) {
    uint64_t first = first_segment(ledger), last = ledger->newest_segment;
    if (ledger->dropped_before_ns &&
        !copy_to_dump(file, encode_dropped(encoder, ledger->dropped_before_ns)))
        return false;
    for (uint64_t i = 0; i <= last - first && i < MAX_SEGMENTS; i++) {
        int fd = segment_open(&file->folder, ledger, first + i);
        bool is_copied =
            fd < 0 ? fd == -ENOENT : frames_copy(fd, 0, file_size(fd), copy_to_dump, file);
        if (fd >= 0)
            kernel_close(fd);
        if (!is_copied)
            return false;
        remove_segment(file, ledger, first + i);
        raise_to(&ledger->oldest_segment, first + i + 1);
    }
    return true;
}

bool segments_join(struct dump_file *file, struct encoder *encoder) {
    // Copies, since guests can change their file, and reaching the dump can change the mapping.
    struct ledger copy;
    if (!ledger_read(&copy, &file->folder, SHELF_GUESTS)) {
        copy.segment_shelf = SHELF_GUESTS;
        if (!join_set(file, &copy, encoder))
            return false;
    }
    if (!file->ledger->keep_last.bytes)
        return true;
    memcpy(&copy, file->ledger, sizeof copy);
    start_next(file->ledger, copy.newest_segment, 0); // for a process that comes meanwhile
    bool is_done = join_set(file, &copy, encoder);
    raise_to(&file->ledger->oldest_segment, copy.oldest_segment);
    return is_done;
}
