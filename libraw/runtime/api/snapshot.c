// Saving what is kept, from inside the program.
#include "libraw/runtime/output/snapshot_helper.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/mark_writer.h"
#include "libraw/runtime/thread/slow_path.h"
#include "libraw/store/dump_file.h"

struct snapshot_request {
    const char *pattern;
    bool is_taken;
};

// Copies what a snapshot needs of the dump, so that it can go on without the lock.
static bool find_dump(struct path *path, struct live_folder *folder) {
    process_lock();
    const struct dump_file *file = session_dump();
    if (file) {
        *path = file->path;
        *folder = file->folder;
    }
    process_unlock();
    return file != NULL;
}

// Returns NULL, or what went wrong.
static const char *save(const char *pattern) {
    struct path dump, target, directory = {"."};
    struct live_folder folder;
    if (!find_dump(&dump, &folder))
        return "no dump is open";
    KERNEL(SYS_getcwd, directory.text, sizeof directory.text);
    const char *problem = dump_path_expand(&target, pattern, directory.text,
                                           (uint32_t)KERNEL(SYS_getpid), rank_of_process().number);
    if (problem)
        return problem;
    struct snapshot snapshot;
    struct encoder encoder = {0};
    int error = snapshot_begin(&snapshot, dump.text, &folder, target.text, &encoder);
    encoder_release(&encoder);
    error = error ?: snapshot_finish_soon(&snapshot);
    return error ? dump_error_text(error) : NULL;
}

static void take_snapshot(struct thread *thread, void *argument) {
    struct snapshot_request *request = argument;
    thread_catch_up(thread);
    if (!request->pattern) {
        mark_write_id(thread, MARK_MISUSE, MISUSE_NULL);
    } else if (!process.is_forbidden) {
        const char *problem = save(request->pattern);
        if (problem)
            warn_of_snapshot(request->pattern, problem);
        request->is_taken = !problem;
    }
}

EXPORT bool fprof_snapshot(const char *path) {
    struct snapshot_request request = {path, false};
    slow_path(take_snapshot, &request);
    return request.is_taken;
}

static void wait_for_helpers(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    snapshot_helpers_wait();
}

// Whoever waits for the program may then read its snapshots.
__attribute__((destructor(101))) static void finish_snapshots(void) {
    if (has_snapshot_helpers())
        slow_path(wait_for_helpers, NULL);
}
