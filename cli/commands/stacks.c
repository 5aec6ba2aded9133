#include "cli/commands/reporting.h"

static bool print(struct request *request, struct reporting *reporting) {
    return reporting_print(request, reporting, &stacks_writer);
}

static int run(struct request *request) {
    return reporting_run(request, print);
}

const struct command stacks_command = {
    .name = "stacks",
    .bit = FOR_STACKS,
    .operands = "[DUMP...]",
    .summary = "Show where each thread is, and for how long",
    .example = "fprof stacks server.fprof",
    .run = run,
};
