#include "libraw/runtime/support/halt.h"

#include <stdatomic.h>
#include <time.h>

#include "libraw/os/kernel.h"

enum { MAX_WAIT_MS = 1000 };

static _Atomic bool halted;
static _Atomic int threads_in_slow_path;

bool is_halted(void) {
    return halted;
}

bool halt_enter_slow_path(void) {
    threads_in_slow_path++;
    if (!halted)
        return true;
    threads_in_slow_path--;
    return false;
}

void halt_leave_slow_path(void) {
    threads_in_slow_path--;
}

void halt_begin(void) {
    halted = true;
}

// The count stays too high for ever if a signal handler jumps away just after it was raised.
bool halt_wait_for_threads(void) {
    for (int ms = 0; threads_in_slow_path > 0 && ms < MAX_WAIT_MS; ms++)
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000});
    return threads_in_slow_path <= 0;
}

void halt_after_fork(void) {
    threads_in_slow_path = 1;
}
