#include "cli/record/recorder/placement.h"

#include <stdlib.h>
#include <string.h>

#include "libfmt/text/units.h"
#include "libraw/os/kernel.h"

enum { LOOK_EVERY_NS = 10000000, PERIOD_NS = 100000000, PROCESSOR_FIELD = 39 };

void placement_start(struct placement *placement) {
    *placement = (struct placement){0};
    sched_getaffinity(0, sizeof placement->allowed, &placement->allowed);
    placement->chosen = placement->allowed;
    // Where it must share a core, it waits for its turn instead of cutting in.
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

// Returns CPU_SETSIZE if it cannot be told.
static size_t core_of(uint32_t pid, uint32_t tid) {
    char status[1024];
    kernel_read_file(format_short("/proc/%u/task/%u/stat", pid, tid).text, status, sizeof status);
    const char *field = strrchr(status, ')');
    for (int number = 2; field && number < PROCESSOR_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field ? strtoul(field, NULL, 10) : CPU_SETSIZE;
}

void placement_avoid(struct placement *placement, uint32_t pid, uint32_t tid, uint64_t now_ns) {
    if (now_ns < placement->next_look_ns || CPU_COUNT(&placement->allowed) < 2)
        return;
    placement->next_look_ns = now_ns + LOOK_EVERY_NS;
    size_t core = core_of(pid, tid);
    if (core >= CPU_SETSIZE || !CPU_ISSET(core, &placement->allowed))
        return;
    // What is known of a core gets old. When all seem busy, the newest news counts.
    CPU_SET(core, &placement->busy);
    if (now_ns >= placement->period_end_ns || CPU_EQUAL(&placement->busy, &placement->allowed)) {
        placement->period_end_ns = now_ns + PERIOD_NS;
        CPU_ZERO(&placement->busy);
        CPU_SET(core, &placement->busy);
    }
    cpu_set_t others;
    CPU_XOR(&others, &placement->allowed, &placement->busy);
    if (!CPU_EQUAL(&others, &placement->chosen)) {
        placement->chosen = others;
        sched_setaffinity(0, sizeof others, &others);
    }
}
