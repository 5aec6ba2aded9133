// Opens a dump: begins one, joins a live one, or first finishes a dead one and moves it aside.
#include <sys/file.h>
#include <unistd.h>

#include "libraw/store/dump_access.h"
#include "libraw/store/old_dumps.h"
#include "libraw/store/salvage.h"

#define DEV_NULL ((dev_t)(1 << 8 | 3))
#define TURN_NAME "turn"

enum { TURN_PATIENCE_MS = 3000 };

struct claimant {
    struct dump_file *file;
    struct encoder *encoder;
    const struct run_facts *run;
    bool has_moved, has_turn;
};

static bool is_standard_stream(const struct held_file *dump) {
    struct stat status = {0};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != dump->fd && KERNEL(SYS_fstat, fd, &status) == 0 && held_file_is(dump, &status))
            return true;
    return false;
}

// Where flock is refused, making a link keeps two claims apart. One that stays for too long was
// left by a process that died.
static void take_turn(struct claimant *claimant) {
    const struct live_folder *folder = &claimant->file->folder;
    struct file_place turn;
    shelf_place(folder, SHELF_OWN, TURN_NAME, &turn);
    for (int waited = 0; !claimant->has_turn && waited < TURN_PATIENCE_MS; waited++) {
        if (!live_folder_make(folder))
            return;
        long result = KERNEL(SYS_symlinkat, TURN_NAME, turn.at, turn.path.text);
        if (result != -EEXIST && result != -ENOENT)
            break;
        pause_briefly();
    }
    claimant->has_turn = true;
}

static int join_run(struct dump_file *file) {
    int error = dump_join_ledger(file);
    if (!file->ledger || (error && file->keep_last.bytes))
        return error;
    dump_set_up_ledger(file);
    return 0;
}

static int begin_dump(struct claimant *claimant) {
    struct dump_file *file = claimant->file;
    if (file->claim != CLAIM_JOIN) {
        align_ranks(file->path.text, claimant->has_moved);
        salvage_discard(&file->folder);
        live_folder_choose_key(&file->folder);
    }
    int error = join_run(file);
    if (!error) {
        if (file->claim == CLAIM_JOIN)
            file->ledger->is_stray = true;
        else
            dump_become_holder(file);
        error = dump_append(file, encode_run(claimant->encoder, claimant->run), APPEND_LASTING);
    }
    if (error && file->claim != CLAIM_JOIN)
        salvage_discard(&file->folder);
    return error;
}

// For a dump that nobody has locked.
static int take_over(struct claimant *claimant) {
    struct dump_file *file = claimant->file;
    if (dump_is_live(file->path.text))
        return file->claim == CLAIM_NEW ? -EBUSY : join_run(file);
    if (salvage_dead_run(file, claimant->encoder)) {
        int error = join_run(file);
        if (!error)
            dump_become_holder(file);
        return error;
    }
    claimant->has_moved = true;
    return dump_move_aside(file->path.text) ?: -EAGAIN;
}

// Returns -EAGAIN if the file at the path has changed, so that the caller must start over.
static int claim_regular_file(struct claimant *claimant) {
    struct dump_file *file = claimant->file;
    long result = KERNEL(SYS_flock, file->dump.fd, LOCK_EX | LOCK_NB);
    bool is_locked = result == -EWOULDBLOCK;
    if (is_locked && file->claim == CLAIM_NEW)
        return -EBUSY;
    while (is_locked && KERNEL(SYS_flock, file->dump.fd, LOCK_SH) == -EINTR) {
    }
    if (result && !is_locked && (file->claim != CLAIM_JOIN || !file_size(file->dump.fd)))
        take_turn(claimant);
    struct stat status = {0};
    if (KERNEL(SYS_newfstatat, AT_FDCWD, file->path.text, &status, 0) < 0 ||
        !held_file_is(&file->dump, &status))
        return -EAGAIN;

    live_folder_find(&file->folder, file->path.text);
    int error = !is_locked && !status.st_size             ? begin_dump(claimant)
                : !is_locked && file->claim != CLAIM_JOIN ? take_over(claimant)
                                                          : join_run(file);
    if (!error)
        dump_hold(file);
    return error;
}

static int claim_as_guest(struct dump_file *file) {
    const char *key = setting(GUEST_KEY_VARIABLE) ?: "";
    if (file->claim != CLAIM_JOIN || strchr(key, '/'))
        return -EACCES;
    copy_string(file->folder.guest_key, sizeof file->folder.guest_key, key);
    file->is_regular = dump_become_guest(file);
    return file->is_regular ? 0 : -EACCES;
}

static int try_claim(struct claimant *claimant) {
    struct dump_file *file = claimant->file;
    int fd = kernel_open(file->path.text, O_RDWR | O_APPEND | O_CREAT);
    if (fd < 0)
        return fd == -EACCES ? claim_as_guest(file) : fd;
    struct stat status;
    file->dump = hold_file(fd, &status);
    file->is_regular = S_ISREG(status.st_mode);
    if (status.st_rdev != DEV_NULL && is_standard_stream(&file->dump))
        return DUMP_IS_A_STREAM;
    if (file->is_regular)
        return claim_regular_file(claimant);
    if (!S_ISCHR(status.st_mode))
        return -ESPIPE;
    return (file->ledger = ledger_in_memory()) ? 0 : -ENOMEM;
}

int dump_file_open(struct dump_file *file, const char *path, enum dump_claim claim,
                   struct encoder *encoder, const struct run_facts *run) {
    struct claimant claimant = {.file = file, .encoder = encoder, .run = run};
    uint64_t max_size = file->max_size;
    struct keep_last keep_last = file->keep_last;
    int error = -EAGAIN;
    for (int attempt = 0; error == -EAGAIN && attempt < 100; attempt++) {
        *file = (struct dump_file){.max_size = max_size, .keep_last = keep_last, .claim = claim};
        path_join(&file->path, path, "");
        path_join(&file->folder.path, path, LIVE_SUFFIX);
        if ((error = try_claim(&claimant)))
            dump_file_close(file);
    }
    if (claimant.has_turn) {
        shelf_remove_file(&file->folder, SHELF_OWN, TURN_NAME);
        live_folder_remove(&file->folder);
    }
    return error;
}

void dump_file_close(struct dump_file *file) {
    dump_stop_holding(file);
    held_file_close(&file->dump);
    held_file_close(&file->spool);
    held_file_close(&file->folder.workers);
    kernel_unmap(file->lock, 1);
    ledger_unmap(file->ledger);
    file->lock = NULL;
    file->ledger = NULL;
}
