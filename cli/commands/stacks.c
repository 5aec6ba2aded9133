#include "cli/commands/reporting.h"

static int run(struct request *request) {
    return USAGE_ERROR(request, "not built yet");
}

const struct command stacks_command = {
    .name = "stacks",
    .bit = FOR_STACKS,
    .operands = "[DUMP...]",
    .summary = "Show where each thread is, and for how long",
    .example = "fprof stacks",
    .run = run,
};
