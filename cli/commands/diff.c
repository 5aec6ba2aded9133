#include "libfmt/writers/terminal/diff.h"
#include "cli/commands/reporting.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "libraw/config/dump_path.h"

// Returns false if the gates cannot be judged.
static bool put_comparison(struct request *request, const struct reporting *sides,
                           const struct profile *profiles, bool *tripped) {
    const gate_array *gates = &request->output.gates;
    struct comparison comparison;
    comparison_build(&comparison, &profiles[BEFORE], &profiles[AFTER], request->output.diff_order);
    write_diff(&comparison, &request->output);
    *tripped = gates_trip(gates, &comparison, &request->messages);
    comparison_free(&comparison);
    return !gates->count || (gates_can_judge(&profiles[BEFORE], &sides[BEFORE].log) &&
                             gates_can_judge(&profiles[AFTER], &sides[AFTER].log));
}

static int compare(struct request *request, struct reporting *sides) {
    struct output_file file;
    if (!output_file_open(&file, NULL, &request->messages))
        return STATUS_FAILED;
    request->output.screen = console_screen(file.stream);
    struct profile profiles[SIDES];
    bool is_whole = true, tripped = false;
    for (size_t i = 0; i < SIDES; i++) {
        const struct trace *trace = &sides[i].trace;
        struct profile_options options = {
            .rows = trace_rows(trace, ROWS_OF_FUNCTIONS, request->output.names)};
        is_whole &= profile_build(&profiles[i], trace, &sides[i].selection, options, &sides[i].log);
    }
    is_whole = is_whole && put_comparison(request, sides, profiles, &tripped);
    for (size_t i = 0; i < SIDES; i++) {
        reporting_warn(&sides[i]);
        profile_free(&profiles[i]);
    }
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
    struct reporting sides[SIDES] = {0};
    int status = reporting_open(request, &sides[BEFORE], &paths[0], 1) &&
                         reporting_open(request, &sides[AFTER], &paths[1], 1)
                     ? compare(request, sides)
                     : STATUS_FAILED;
    reporting_close(&sides[BEFORE]);
    reporting_close(&sides[AFTER]);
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
