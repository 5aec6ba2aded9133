// Turning recording on and off, choosing the dump, and naming things.
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/all_threads.h"
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/mark_writer.h"
#include "libraw/runtime/thread/slow_path.h"

static void count_misuse(struct thread *thread, enum misuse misuse) {
    thread_catch_up(thread);
    mark_write_id(thread, MARK_MISUSE, misuse);
}

static void set_active(struct thread *thread, void *active) {
    process_lock();
    process_switch(*(bool *)active);
    process_unlock();
    thread_catch_up(thread);
}

EXPORT void fprof_start(void) {
    slow_path(set_active, &(bool){true});
}

EXPORT void fprof_stop(void) {
    slow_path(set_active, &(bool){false});
}

static void read_active(struct thread *thread, void *active) {
    thread_catch_up(thread);
    *(bool *)active = thread_is_recording(thread);
}

EXPORT bool fprof_is_active(void) {
    uint64_t mode = current_mode();
    bool active = is_recording_mode(mode);
    if (mode >= GATE_STEP)
        slow_path(read_active, &active);
    return active;
}

static void flush(struct thread *thread, void *argument) {
    (void)argument;
    all_threads_flush(thread);
}

EXPORT void fprof_flush(void) {
    slow_path(flush, NULL);
}

static void close_dump(struct thread *thread, void *argument) {
    (void)argument;
    all_threads_close(thread);
}

EXPORT void fprof_close(void) {
    slow_path(close_dump, NULL);
}

struct open_request {
    const char *path;
    bool opened;
};

static void open_dump(struct thread *thread, void *argument) {
    struct open_request *request = argument;
    if (!request->path) {
        count_misuse(thread, MISUSE_NULL);
        return;
    }
    all_threads_close(thread);
    process_lock();
    if (!session_serial()) // or another thread has just opened one
        session_open(request->path);
    request->opened = session_serial();
    process_unlock();
    set_active(thread, &(bool){true});
}

EXPORT bool fprof_open(const char *path) {
    struct open_request request = {path, false};
    slow_path(open_dump, &request);
    return request.opened;
}

static void name_process(struct thread *thread, void *name) {
    if (!name) {
        count_misuse(thread, MISUSE_NULL);
        return;
    }
    process_lock();
    copy_string(process.facts.name, sizeof process.facts.name, name);
    session_mirror_process();
    process_unlock();
}

EXPORT void fprof_set_process_name(const char *name) {
    slow_path(name_process, (void *)name);
}

static void name_thread(struct thread *thread, void *name) {
    struct frame_facts *facts = &thread->facts;
    if (!name) {
        count_misuse(thread, MISUSE_NULL);
        return;
    }
    if (facts->track_pid || facts->track_tid) {
        copy_string(facts->track_name, sizeof facts->track_name, name);
    } else {
        copy_string(facts->name, sizeof facts->name, name);
        thread->has_name = true;
    }
    if (thread_is_bound(thread))
        frame_note_names(thread);
}

EXPORT void fprof_set_thread_name(const char *name) {
    slow_path(name_thread, (void *)name);
}

static void set_track(struct thread *thread, void *argument) {
    const int *track = argument;
    struct frame_facts *facts = &thread->facts;
    if (track[0] < 0 || track[1] < 0) {
        count_misuse(thread, MISUSE_RANGE);
    } else if (facts->track_pid != (uint32_t)track[0] || facts->track_tid != (uint32_t)track[1]) {
        thread_catch_up_if_bound(thread);
        facts->track_pid = (uint32_t)track[0];
        facts->track_tid = (uint32_t)track[1];
        *facts->track_name = '\0';
        thread_flush(thread); // a frame has one track
    }
}

EXPORT void fprof_set_track(int pid, int tid) {
    slow_path(set_track, (int[]){pid, tid});
}

static void set_metadata(struct thread *thread, void *argument) {
    const char *const *pair = argument;
    if (!pair[0] || !pair[1])
        count_misuse(thread, MISUSE_NULL);
    else if (!registry_add_metadata(pair[0], pair[1]))
        count_misuse(thread, MISUSE_RANGE);
}

EXPORT void fprof_set_metadata(const char *key, const char *value) {
    slow_path(set_metadata, (const char *[]){key, value});
}
