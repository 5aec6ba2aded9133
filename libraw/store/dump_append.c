// The one sink: decides where a frame goes, and whether it still fits.
#include "libraw/store/dump_access.h"
#include "libraw/store/frame_write.h"
#include "libraw/store/segment_writer.h"

enum { ENDING_ROOM_BYTES = 4096, MAX_NAMES_ROOM_BYTES = 4 << 20 };

static bool is_closing_word(enum append_kind kind) {
    return kind == APPEND_ENDING || kind == APPEND_NOTICE || kind == APPEND_LASTING;
}

// How large the dump may be after a frame of this kind. Events leave room for endings and names.
static uint64_t size_limit(const struct dump_file *file, enum append_kind kind) {
    if (!file->max_size || !file->is_regular || kind == APPEND_LASTING ||
        file->ledger->keep_last.bytes)
        return UINT64_MAX;
    uint64_t kept = file->max_size / 16;
    kept = kept < MAX_NAMES_ROOM_BYTES ? kept : MAX_NAMES_ROOM_BYTES;
    kept += is_closing_word(kind) ? 0 : ENDING_ROOM_BYTES;
    return file->max_size > kept ? file->max_size - kept : 0;
}

static int append_to_segment(struct dump_file *file, struct piece frame, enum append_kind kind) {
    uint64_t room = size_limit(file, kind);
    struct stat status = {0};
    if (room != UINT64_MAX && KERNEL(SYS_newfstatat, AT_FDCWD, file->path.text, &status, 0) == 0)
        room -= room < (uint64_t)status.st_size ? room : (uint64_t)status.st_size;
    return segment_append(file, frame, kind == APPEND_PLAIN, room);
}

static int append_to_dump(struct dump_file *file, uint64_t size, struct piece frame,
                          enum append_kind kind) {
    size_t padding = kind == APPEND_LATE ? padding_before(size, frame) : 0;
    uint64_t end = size + padding + frame.size;
    if (end > size_limit(file, kind))
        return DUMP_AT_MAX_SIZE;
    if (file->is_regular && !is_closing_word(kind) &&
        end + ENDING_ROOM_BYTES > kernel_limit(RLIMIT_FSIZE))
        return -EFBIG;
    int error = dump_write(file, size, padding, frame);
    file->ledger->frames += !error;
    return error;
}

static int append_as_member(struct dump_file *file, struct piece frame, enum append_kind kind) {
    uint64_t keep = file->ledger->keep_last.bytes;
    bool is_closed = file->ledger->state == LEDGER_CLOSED;
    if (keep && !is_closed && kind != APPEND_LASTING && kind != APPEND_NOTICE)
        return append_to_segment(file, frame, kind);
    long size = dump_reach(file);
    if (size < 0)
        return (int)size;
    // Workers that come and go for weeks may each have something to say.
    if (keep && !is_closed && kind == APPEND_NOTICE && (uint64_t)size > keep / 4)
        return append_to_segment(file, frame, kind);
    // A process that could not open the run again has nowhere to drop from.
    if (keep && kind == APPEND_PLAIN && (uint64_t)size > keep / 2 * 3)
        return DUMP_AT_MAX_SIZE;
    return append_to_dump(file, (uint64_t)size, frame, kind);
}

int dump_append(struct dump_file *file, struct piece frame, enum append_kind kind) {
    if (!frame.size)
        return -ENOMEM;
    if (!file->is_guest) {
        int error = append_as_member(file, frame, kind);
        if (error != -EACCES || !dump_become_guest(file))
            return error;
    }
    return append_to_segment(file, frame, kind);
}
