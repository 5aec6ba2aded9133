#include "cli/commands/reporting.h"

static bool print(struct request *request, struct reporting *reporting) {
    return reporting_print(request, reporting, &tree_writer);
}

static int run(struct request *request) {
    request->report.filter.keeps_callers = request->output.outline.callers;
    return reporting_run(request, print);
}

const struct command tree_command = {
    .name = "tree",
    .bit = FOR_TREE,
    .operands = "[DUMP...]",
    .summary = "Show the call tree, or who calls a function",
    .example = "fprof tree --callers --focus parse",
    .run = run,
};
