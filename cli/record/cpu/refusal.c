#include "cli/record/cpu/refusal.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>

#define REFUSED "--cpu needs perf_event_open, which the kernel refuses (%s): "

// Up to this level, anyone may sample the user code of their own programs.
enum { MAX_USABLE_PARANOID = 2 };

static long paranoid_level(void) {
    char text[32] = "";
    FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    bool is_read = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    return is_read ? strtol(text, NULL, 10) : 0;
}

bool refuse_events(int error, struct messages *messages) {
    const char *cause = strerror(error);
    long level = paranoid_level();
    bool is_forbidden = error == EACCES || error == EPERM;
    bool is_filtered = prctl(PR_GET_SECCOMP) > 0;
    if (is_forbidden && level > MAX_USABLE_PARANOID)
        return fail(messages,
                    REFUSED "kernel.perf_event_paranoid is %ld; allow it with: "
                            "sudo sysctl kernel.perf_event_paranoid=%d%s",
                    cause, level, MAX_USABLE_PARANOID,
                    is_filtered ? " (a container also needs --cap-add PERFMON)" : "");
    if ((is_forbidden || error == ENOSYS) && is_filtered)
        return fail(messages,
                    REFUSED "a seccomp filter forbids it; start the container with "
                            "--cap-add PERFMON, or allow perf_event_open in its seccomp profile",
                    cause);
    if (is_forbidden)
        return fail(messages,
                    REFUSED "kernel.perf_event_paranoid is %ld, which allows it, so a security "
                            "module such as SELinux forbids it; grant fprof the perf_event class",
                    cause, level);
    if (error == EMFILE)
        return fail(messages, REFUSED "it takes a descriptor for each CPU; raise ulimit -n", cause);
    return fail(messages, REFUSED "it takes Linux 4.17 or later, built with CONFIG_PERF_EVENTS",
                cause);
}

bool refuse_rings(int error, struct messages *messages) {
    return fail(messages,
                "--cpu cannot lock memory for the kernel's samples (%s); raise ulimit -l, or: "
                "sudo sysctl kernel.perf_event_mlock_kb=8192",
                strerror(error));
}
