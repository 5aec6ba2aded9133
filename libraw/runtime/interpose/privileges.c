// A process that gives up root, or its view of the files, can no longer open the run's files. So it
// opens them just before.
#include "libraw/os/kernel.h"
#include "libraw/runtime/interpose/library_load.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/halt.h"
#include "libraw/runtime/thread/slow_path.h"

static void hold_files(struct thread *thread, void *unused) {
    (void)thread;
    (void)unused;
    process_lock();
    if (process.switches.is_on || process.under_record)
        session_open_default();
    session_hold_files();
    process_unlock();
}

void fprof_internal_before_leaving_root(void) {
    if (!wrappers_are_idle && !is_halted() && (session_serial() || process_has_hooks()) &&
        KERNEL(SYS_geteuid) == 0)
        slow_path(hold_files, NULL);
}
