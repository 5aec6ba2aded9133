#include "libraw/os/clock.h"

#include <string.h>
#include <sys/prctl.h>

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/"

#if defined(__x86_64__)
#include <cpuid.h>

#define COUNTER_NAME "tsc\n"

static bool counter_has_constant_rate(void) {
    unsigned unused, features = 0;
    return __get_cpuid(0x80000007, &unused, &unused, &unused, &features) && features & 1 << 8;
}

// A guest's kernel prefers its hypervisor's clock, which is the counter with a scale. It still
// tests the counter, and takes it off the list if the cores disagree.
static bool is_sound_in_a_guest(const char *current) {
    char list[256] = " ";
    if (strcmp(current, "kvm-clock\n") != 0 && strncmp(current, "hyperv_", 7) != 0)
        return false;
    kernel_read_file(CLOCK_SOURCES "available_clocksource", list + 1, sizeof list - 1);
    for (const char *space = list; space; space = strchr(space + 1, ' '))
        if (strncmp(space, " tsc ", 5) == 0)
            return counter_has_constant_rate();
    return false;
}
#else
#define COUNTER_NAME "arch_sys_counter\n"

static bool is_sound_in_a_guest(const char *current) {
    (void)current;
    return false;
}
#endif

static bool counter_is_forbidden(void) {
    int state = PR_TSC_ENABLE;
    KERNEL(SYS_prctl, PR_GET_TSC, &state);
    return state == PR_TSC_SIGSEGV;
}

bool counter_is_sound(void) {
    char name[48] = "";
    kernel_read_file(CLOCK_SOURCES "current_clocksource", name, sizeof name);
    return (strcmp(name, COUNTER_NAME) == 0 || is_sound_in_a_guest(name)) &&
           !counter_is_forbidden();
}
