// dlclose. Once a library has gone, its addresses may come to mean other functions.
#include "libraw/runtime/ids/library_keys.h"
#include "libraw/runtime/ids/module_header.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/interpose/library_load.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/thread/slow_path.h"

static void begin_unload(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    registry_begin_unload();
}

static void end_unload(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    registry_end_unload();
}

static void forget_unloaded(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    registry_forget_unloaded();
}

// Where loads are seen, the library that takes the addresses is noticed before it runs. This then
// only provides for one that has no start-up code. Elsewhere, another thread may load and call it
// before we are back.
int fprof_internal_dlclose(int (*real)(void *), void *handle) {
    bool is_blind = !library_loads_are_seen();
    if (is_blind)
        slow_path(begin_unload, NULL);
    int result = real(handle);
    module_header_forget_all();
    if (is_blind || library_keys_exist())
        slow_path(is_blind ? end_unload : forget_unloaded, NULL);
    return result;
}

// The destructor of libfprof_anchor.o calls this.
EXPORT void fprof_internal_unloaded(void) {
    if (library_loads_are_seen())
        return;
    slow_path(begin_unload, NULL);
    slow_path(end_unload, NULL);
}
