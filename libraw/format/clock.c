#include "libraw/format/clock.h"

#include <string.h>

#include "libraw/format/settings.h"

#if defined(__x86_64__)
#define COUNTER_NAME "tsc\n"
#else
#define COUNTER_NAME "arch_sys_counter\n"
#endif

enum clock_source clock_source_choose(void) {
    const char *wanted = setting("FPROF_CLOCK_SOURCE");
    if (wanted && strcmp(wanted, "monotonic") == 0)
        return CLOCK_SOURCE_MONOTONIC;
    if (wanted && strcmp(wanted, "counter") == 0)
        return CLOCK_SOURCE_COUNTER;
    char name[32] = "";
    kernel_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                     sizeof name);
    return strcmp(name, COUNTER_NAME) == 0 ? CLOCK_SOURCE_COUNTER : CLOCK_SOURCE_MONOTONIC;
}
