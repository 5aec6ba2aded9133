#include "cli/commands/reporting.h"

static int run(struct request *request) {
    return USAGE_ERROR(request, "not built yet");
}

const struct command browse_command = {
    .name = "browse",
    .bit = FOR_BROWSE,
    .operands = "[DUMP...]",
    .summary = "Explore a profile in the terminal",
    .example = "fprof browse",
    .run = run,
};
