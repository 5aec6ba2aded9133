#include "cli/commands/reporting.h"

static bool print(struct request *request, struct reporting *reporting) {
    return reporting_print(request, reporting, &replay_writer);
}

static int run(struct request *request) {
    return reporting_run(request, print);
}

const struct command replay_command = {
    .name = "replay",
    .bit = FOR_REPLAY,
    .operands = "[DUMP...]",
    .summary = "Show each call in time order",
    .example = "fprof replay --tail 20",
    .run = run,
};
