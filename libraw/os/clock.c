#include "libraw/os/clock.h"

#include <string.h>

#include "libraw/config/settings.h"

#if defined(__x86_64__)
#define COUNTER_NAME "tsc\n"
#else
#define COUNTER_NAME "arch_sys_counter\n"
#endif

static bool is_wanted(const char *source) {
    return strcmp(setting("FPROF_CLOCK_SOURCE") ?: "", source) == 0;
}

bool clock_source_is_valid(void) {
    return is_wanted("") || is_wanted("monotonic") || is_wanted("counter");
}

enum clock_source clock_source_choose(void) {
    if (is_wanted("monotonic"))
        return CLOCK_SOURCE_MONOTONIC;
    if (is_wanted("counter"))
        return CLOCK_SOURCE_COUNTER;
    char name[32] = "";
    kernel_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                     sizeof name);
    return strcmp(name, COUNTER_NAME) == 0 ? CLOCK_SOURCE_COUNTER : CLOCK_SOURCE_MONOTONIC;
}
