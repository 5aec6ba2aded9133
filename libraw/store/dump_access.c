#include "libraw/store/dump_access.h"

#include <sys/file.h>

#include "libraw/os/clock.h"
#include "libraw/store/frame_write.h"

// Copying back more would stall the program, and someone may have wanted the space.
enum { MAX_RESCUED_BYTES = 64 << 20 };

enum { PATIENCE_MS = 100 };

int dump_join_ledger(struct dump_file *file) {
    struct ledger *ledger = NULL;
    int error = ledger_join(&ledger, &file->folder, file->is_guest ? SHELF_GUESTS : SHELF_OWN);
    if (error) {
        file->ledger = file->ledger ?: ledger_in_memory();
        return error;
    }
    ledger_unmap(file->ledger);
    file->ledger = ledger;
    if (!file->is_guest)
        live_folder_make_shelves(&file->folder);
    return 0;
}

void dump_set_up_ledger(struct dump_file *file) {
    struct ledger *ledger = file->ledger;
    if (atomic_exchange(&ledger->is_set_up, true)) {
        if (!file->is_guest && ledger->keep_last.bytes)
            file->keep_last = ledger->keep_last;
        return;
    }
    ledger->newest_start_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    ledger->segment_shelf = file->is_guest             ? SHELF_GUESTS
                            : file->folder.has_shelves ? SHELF_WORKERS
                                                       : SHELF_OWN;
    ledger->keep_last.ns = file->keep_last.ns;
    atomic_thread_fence(memory_order_release);
    // The disk may hold twice the size. What guests keep comes on top of the rest.
    uint64_t bytes = file->keep_last.bytes;
    if (file->max_size && bytes > file->max_size / 2)
        bytes = file->max_size / 2;
    ledger->keep_last.bytes = bytes / (file->is_guest ? 2 : 1);
}

bool dump_become_guest(struct dump_file *file) {
    if (file->is_guest || !*file->folder.guest_key)
        return false;
    file->is_guest = true;
    if (dump_join_ledger(file))
        return file->is_guest = false;
    dump_set_up_ledger(file);
    return true;
}

void dump_become_holder(struct dump_file *file) {
    fingerprint_self(&file->ledger->holder);
    file->holder_pid = (uint32_t)file->ledger->holder.pid;
    file->ledger->holder_sweeps = file->claim == CLAIM_NEW;
    file->ledger->has_holder = true;
}

static bool is_holder(const struct dump_file *file) {
    return file->holder_pid && file->holder_pid == KERNEL(SYS_getpid);
}

void dump_stop_holding(struct dump_file *file) {
    if (is_holder(file))
        file->ledger->has_holder = false;
    file->holder_pid = 0;
}

int dump_rejoin_ledger(struct dump_file *file) {
    int error = dump_join_ledger(file);
    if (!error)
        dump_set_up_ledger(file);
    if (!error && is_holder(file))
        dump_become_holder(file);
    return error;
}

int dump_stay_in_run(struct dump_file *file) {
    if (ledger_keep_open(file->ledger))
        return 0;
    long size = dump_reach(file); // the folder may be another run's by now
    return size < 0 ? (int)size : dump_rejoin_ledger(file);
}

void dump_hold(struct dump_file *file) {
    KERNEL(SYS_flock, file->dump.fd, LOCK_SH | LOCK_NB);
    kernel_unmap(file->lock, 1);
    file->lock = kernel_map(NULL, 1, PROT_NONE, MAP_SHARED, file->dump.fd, 0);
    file->opening_size = read_first_frame(file->dump.fd, file->opening, sizeof file->opening);
}

int dump_write(struct dump_file *file, uint64_t size, size_t padding, struct piece frames) {
    struct ledger *ledger = file->ledger;
    if (file->is_regular && size + padding + frames.size > kernel_limit(RLIMIT_FSIZE))
        return -EFBIG;
    if (ledger->appends_under_way++ == 0)
        ledger->whole_until = size;
    long written = append_frames(file->dump.fd, padding, frames);
    int error = error_of_write(written, padding + frames.size);
    if (!error || written <= 0 ||
        mend_own_tear(file->dump.fd, file->path.text, frames, (size_t)written))
        ledger->appends_under_way--;
    return error;
}

// Gives an empty file the dump's first frame. Returns its size, or an error.
static long begin_again(const struct dump_file *file, int fd) {
    struct piece opening = {file->opening, file->opening_size};
    if (opening.size > kernel_limit(RLIMIT_FSIZE))
        return -EFBIG;
    return error_of_write(append_frames(fd, 0, opening), opening.size) ?: (long)opening.size;
}

static int open_or_restore(const struct dump_file *file) {
    const int flags = O_RDWR | O_APPEND | O_NONBLOCK;
    int fd = kernel_open(file->path.text, flags);
    if (fd == -ENOENT && file->opening_size) {
        if ((fd = kernel_open(file->path.text, flags | O_CREAT | O_EXCL)) >= 0) {
            KERNEL(SYS_flock, fd, LOCK_SH | LOCK_NB);
            begin_again(file, fd);
            return fd;
        }
        fd = fd == -EEXIST ? kernel_open(file->path.text, flags) : fd;
    }
    // Another writer may be between those two steps.
    for (int waited = 0; fd >= 0 && file->is_regular && !file_size(fd) && waited < PATIENCE_MS;
         waited++)
        pause_briefly();
    return fd;
}

static bool has_same_opening(const struct dump_file *file, int fd) {
    uint8_t opening[MAX_OPENING_BYTES] = {0};
    return read_first_frame(fd, opening, sizeof opening) == file->opening_size &&
           memcmp(opening, file->opening, file->opening_size) == 0;
}

static bool is_stray(const struct dump_file *file) {
    struct ledger copy;
    ledger_read(&copy, &file->folder, SHELF_OWN);
    return copy.is_stray;
}

static bool copy_back(void *context, struct piece frames) {
    struct dump_file *file = context;
    return !dump_write(file, file_size(file->dump.fd), 0, frames);
}

// `removed` is the dump as it was, if this process still has it open.
static long reopen(struct dump_file *file, struct held_file removed) {
    int fd = open_or_restore(file);
    if (fd < 0)
        return fd;
    struct stat status;
    struct held_file found = hold_file(fd, &status);
    bool is_same_file = held_file_is(&file->dump, &status);
    bool is_same_dump = file->opening_size ? has_same_opening(file, found.fd) : is_same_file;
    if (!is_same_dump && !is_stray(file)) {
        held_file_close(&found);
        return -ESTALE;
    }
    uint64_t first_to_copy = is_same_dump ? file->opening_size : 0;
    file->dump = found;
    if (file->is_regular)
        dump_hold(file);
    if (removed.inode && file_size(removed.fd) <= MAX_RESCUED_BYTES &&
        atomic_exchange(&file->ledger->rescued_inode, removed.inode) != removed.inode)
        frames_copy(removed.fd, first_to_copy, file_size(removed.fd), copy_back, file);
    held_file_close(&removed);
    if (!is_same_file && file->ledger->state != LEDGER_CLOSED)
        dump_rejoin_ledger(file); // the folder may have been removed too
    return (long)file_size(file->dump.fd);
}

long dump_reach(struct dump_file *file) {
    struct stat status;
    if (!held_file_check(&file->dump, &status))
        return reopen(file, (struct held_file){0});
    if (file->is_regular && !status.st_nlink) {
        // Its folder may be gone too, and be made again in a moment, as by a build.
        long size = reopen(file, file->dump);
        return size == -ENOENT && status.st_size < MAX_RESCUED_BYTES ? status.st_size : size;
    }
    return status.st_size || !file->opening_size ? status.st_size
                                                 : begin_again(file, file->dump.fd);
}
