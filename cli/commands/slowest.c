#include "cli/commands/reporting.h"

static int run(struct request *request) {
    return USAGE_ERROR(request, "not built yet");
}

const struct command slowest_command = {
    .name = "slowest",
    .bit = FOR_SLOWEST,
    .operands = "PATTERN [DUMP...]",
    .summary = "List the longest calls of some functions or spans",
    .example = "fprof slowest",
    .run = run,
};
