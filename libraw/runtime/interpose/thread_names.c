// A thread's name is read when it writes a frame, which a crash leaves no time for. So a new name
// goes into the spool at once.
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/slow_path.h"

enum { KERNEL_NAME_BYTES = 16 };

struct naming {
    uint32_t tid;
    const char *name;
};

static void note_name(struct thread *caller, void *argument) {
    const struct naming *naming = argument;
    process_lock();
    struct thread *thread =
        naming->tid && naming->tid != caller->tid ? process_page.threads : caller;
    while (thread && naming->tid && thread->tid != naming->tid)
        thread = thread->next;
    if (thread && !thread->has_name && thread_is_bound(thread))
        copy_string(thread->block->facts.name, KERNEL_NAME_BYTES, naming->name);
    process_unlock();
}

void fprof_internal_thread_named(uint32_t tid, const char *name) {
    if (session_serial() && process_is_prepared())
        slow_path(note_name, &(struct naming){tid, name});
}
