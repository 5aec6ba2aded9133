// What a run says of itself, and the words for the store's errors.
#include <sys/random.h>

#include "libraw/os/clock.h"
#include "libraw/os/portable.h"
#include "libraw/store/dump_file.h"

const char *dump_error_text(int error) {
    switch (error) {
    case DUMP_AT_MAX_SIZE:
        return "it has reached the maximum size";
    case DUMP_IS_A_STREAM:
        return "it is the program's own input or output";
    case -EBUSY:
        return "another program is still writing it";
    case -ESTALE:
        return "another file has taken its place";
    case -ESPIPE:
        return "it is not a file";
    case -EOVERFLOW:
        return "the stack or the number of functions is too large";
    default:
        return errno_text(-error);
    }
}

uint64_t unique_key(void) {
    uint64_t random = 0;
    KERNEL(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    return (random ^ kernel_clock_ns(CLOCK_REALTIME) ^ (uint64_t)KERNEL(SYS_getpid) << 40) >> 1;
}

void run_facts_start(struct run_facts *run) {
    run->key = unique_key();
    run->realtime_ns = kernel_clock_ns(CLOCK_REALTIME);
    run->monotonic_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    host_name(run->host, sizeof run->host);
    copy_string(run->rank, sizeof run->rank, rank_of_process().number ?: "");
    job_of_process(run->job, sizeof run->job);
    run->counter_step = counter_is_sound() ? counter_step() : 0;
}
