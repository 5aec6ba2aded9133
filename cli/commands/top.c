#include "cli/commands/reporting.h"

static bool print(struct request *request, struct reporting *reporting) {
    return reporting_print(request, reporting, &top_writer);
}

static int run(struct request *request) {
    return reporting_run(request, print);
}

const struct command top_command = {
    .name = "top",
    .bit = FOR_TOP,
    .operands = "[DUMP...]",
    .summary = "List the functions that took the most time",
    .example = "fprof top --sort max --columns +p99,when",
    .run = run,
};
