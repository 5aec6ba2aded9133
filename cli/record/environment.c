#include "cli/record/environment.h"

#include <errno.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/config/dump_path.h"
#include "libraw/config/environment.h"
#include "libraw/store/live_folder.h"

#define RUNTIME "libfprof.so.1"

char *environment_find_runtime(struct messages *messages) {
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL) ?: copy_text("");
    AUTO_FREE char *path =
        format_text("%.*s" FPROF_BIN_TO_LIB "/" RUNTIME, (int)(path_name(self) - self), self);
    char *runtime = realpath(path, NULL);
    if (!runtime)
        fail(messages, "cannot find the runtime %s: %s; install fprof again", path,
             strerror(errno));
    return runtime;
}

static void add_to_list(const char *variable, const char *item) {
    const char *old = setting(variable);
    AUTO_FREE char *list = format_text("%s%s%s", old ?: "", old ? ":" : "", item);
    setenv(variable, list, true);
}

static void preload(const char *runtime) {
    // LD_PRELOAD splits at spaces, but LD_LIBRARY_PATH does not. The folder holds only a link to
    // the runtime, so the program finds no library there that it would not have found before.
    AUTO_FREE char *folder = format_text("%.*sfprof", (int)(path_name(runtime) - runtime), runtime);
    if (strchr(runtime, ' '))
        add_to_list("LD_LIBRARY_PATH", folder);
    add_to_list("LD_PRELOAD", strchr(runtime, ' ') ? RUNTIME : runtime);
    add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static void name_dump(const char *dump) {
    AUTO_FREE char *pattern = allocate_zeroed(2 * strlen(dump) + 1, 1);
    for (size_t from = 0, to = 0; dump[from]; from++)
        for (int copies = dump[from] == '%' ? 2 : 1; copies; copies--)
            pattern[to++] = dump[from];
    char host[MAX_HOST_BYTES];
    host_name(host, sizeof host);
    AUTO_FREE char *run = format_text("%s:%s", host, dump);
    setenv("FPROF_OUT", pattern, true);
    setenv("FPROF_RUN", run, true);
    char key[GUEST_KEY_BYTES];
    if (guest_key_of(dump, key))
        setenv(GUEST_KEY_VARIABLE, key, true);
    else
        unsetenv(GUEST_KEY_VARIABLE);
}

// systemd addresses its sockets and its watchdog to the pid that it started, which is `record`'s.
static void readdress(const char *variable) {
    if (strcmp(setting(variable) ?: "", format_short("%d", getppid()).text) == 0)
        setenv(variable, format_short("%d", getpid()).text, true);
}

void environment_prepare(const char *runtime, const char *dump_path) {
    name_dump(dump_path);
    if (runtime)
        preload(runtime);
    readdress("LISTEN_PID");
    readdress("WATCHDOG_PID");
}
