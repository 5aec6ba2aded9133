#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/reporting.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "libraw/config/settings.h"

#define VIEWER "kcachegrind"
#define ELSEWHERE "take a file elsewhere with: fprof convert -o callgrind.out"

static bool run_viewer(const char *path, struct messages *messages) {
    pid_t viewer;
    int status, error = posix_spawnp(&viewer, VIEWER, NULL, NULL,
                                     (char *[]){VIEWER, (char *)path, NULL}, environ);
    if (error)
        return fail(messages, "cannot run " VIEWER ": %s; install it, or " ELSEWHERE,
                    strerror(error));
    if (waitpid(viewer, &status, 0) == viewer && status != 0)
        return fail(messages, VIEWER " failed; if there is no display here, " ELSEWHERE);
    return true;
}

static bool write_temporary(struct request *request, struct reporting *reporting,
                            const char **path) {
    AUTO_FREE char *prefix = format_text("%s/callgrind.out.", setting("TMPDIR") ?: P_tmpdir);
    FILE *out = request->output.screen.out = temporary_create(prefix, path);
    bool is_whole = out && writer_run(&callgrind_writer, &reporting->trace, &reporting->selection,
                                      &request->output, &reporting->log);
    if (!out || ferror(out) | fclose(out))
        return fail(&request->messages, "cannot write %s: %s; set TMPDIR to a folder with room",
                    *path, strerror(errno));
    return is_whole;
}

static int run(struct request *request) {
    if (!request->has_names)
        request->output.names = NAMES_FULL;
    struct reporting reporting;
    const char *path;
    bool is_done =
        reporting_open(request, &reporting, request->operands.items, request->operands.count) &&
        write_temporary(request, &reporting, &path);
    if (is_done)
        reporting_warn(&reporting);
    reporting_close(&reporting);
    // The caveats are of no use once the viewer has been closed.
    console_say_all(&request->messages);
    messages_free(&request->messages);
    is_done = is_done && run_viewer(path, &request->messages);
    temporary_remove();
    return is_done ? STATUS_OK : STATUS_FAILED;
}

const struct command view_command = {
    .name = "view",
    .bit = FOR_VIEW,
    .operands = "[DUMP...]",
    .summary = "Open the profile in kcachegrind",
    .example = "fprof view --source-map /build/app=$HOME/app",
    .run = run,
};
