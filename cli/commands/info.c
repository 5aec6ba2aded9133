#include "cli/commands/reporting.h"

static bool print(struct request *request, struct reporting *reporting) {
    return reporting_print(request, reporting, &info_writer);
}

static int run(struct request *request) {
    return reporting_run(request, print);
}

const struct command info_command = {
    .name = "info",
    .bit = FOR_INFO,
    .operands = "[DUMP...]",
    .summary = "Describe a dump, and all that was lost or repaired",
    .example = "fprof info fprof.out.old",
    .run = run,
};
