#include "cli/commands/reporting.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "libfmt/query/caveats.h"
#include "libraw/config/dump_path.h"

static int compare(struct request *request, struct report *before, struct report *after) {
    struct output_file file;
    if (!output_file_open(&file, NULL, &request->messages))
        return STATUS_FAILED;
    request->output.screen = console_screen(file.stream);
    bool tripped, is_whole = write_diff(before, after, &request->output, &tripped);
    caveats_collect(before, &request->messages);
    caveats_collect(after, &request->messages);
    if (!output_file_close(&file, is_whole, &request->messages))
        return STATUS_FAILED;
    return tripped ? STATUS_GATE_TRIPPED : STATUS_OK;
}

static int run(struct request *request) {
    static const char *const defaults[] = {DEFAULT_DUMP OLD_SUFFIX, DEFAULT_DUMP};
    if (request->operands.count && request->operands.count != 2)
        return USAGE_ERROR(request, "diff takes two dumps, OLD and NEW, or none for %s and %s",
                           defaults[0], defaults[1]);
    const char *const *paths = request->operands.count ? request->operands.items : defaults;
    struct report before, after = {0};
    int status = reporting_open(request, &before, &paths[0], 1) &&
                         reporting_open(request, &after, &paths[1], 1)
                     ? compare(request, &before, &after)
                     : STATUS_FAILED;
    report_close(&before);
    report_close(&after);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .bit = FOR_DIFF,
    .operands = "[OLD NEW]",
    .summary = "Show what changed between two runs, by default the last two",
    .example = "fprof diff --fail-if 'calls>5%' main.fprof branch.fprof",
    .run = run,
};
