#include "libfmt/writers/terminal/diff.h"
#include "cli/commands/reporting.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "libfmt/profile/compare_skipped.h"
#include "libfmt/query/sampled.h"
#include "libraw/config/dump_path.h"

struct runs {
    struct reporting *items; // the old ones first
    size_t count, old_count;
};

// One profile at a time is in memory. `*can_judge` is cleared if the gates must not trust it.
static bool add_run(struct comparison *comparison, enum side side, struct reporting *run,
                    const struct skipped_set *skipped, const struct output_options *options,
                    bool *can_judge) {
    AUTO_FREE uint8_t *rules = skipped_set_rules(skipped, &run->trace, &run->selection);
    struct selection selection = run->selection;
    selection.rules = rules;
    const struct rows *rows = trace_rows(&run->trace, ROWS_OF_FUNCTIONS, options->names);
    struct profile profile;
    bool is_built = profile_build(&profile, &run->trace, &selection,
                                  (struct profile_options){.rows = rows}, &run->log);
    if (is_built) {
        comparison_add(comparison, side, &profile);
        *can_judge &= !options->gates.count || gates_can_judge(&profile, &run->log);
    }
    profile_free(&profile);
    return is_built;
}

// With --cpu, waiting and libraries are no longer part of a function's self time.
// Returns false if that keeps a gate from being judged.
static bool check_alike(struct request *request, const struct runs *runs) {
    size_t with_cpu = 0;
    for (size_t i = 0; i < runs->count; i++)
        with_cpu += dump_has_cpu(&runs->items[i].trace.dump);
    if (!with_cpu || with_cpu == runs->count)
        return true;
    const char *cause = "only some of the runs were recorded with --cpu";
    ARRAY_EACH(gate, request->output.gates)
        if (gate->figure == GATE_SELF)
            return fail(&request->messages, "--fail-if cannot judge self times: %s", cause);
    warn_user(&request->messages, "self times are not comparable: %s", cause);
    return true;
}

static enum verdict put_comparison(struct request *request, const struct runs *runs) {
    struct skipped_set skipped = {0};
    for (size_t i = 0; i < runs->count; i++)
        skipped_set_add(&skipped, &runs->items[i].trace);
    struct comparison comparison = {.ignored_percent = request->diff.ignored_percent};
    bool is_built = true, can_judge = check_alike(request, runs);
    for (size_t i = 0; is_built && i < runs->count; i++)
        is_built = add_run(&comparison, i < runs->old_count ? BEFORE : AFTER, &runs->items[i],
                           &skipped, &request->output, &can_judge);
    enum verdict verdict = VERDICT_UNKNOWN;
    if (is_built) {
        write_diff(&comparison, skipped.functions.count, &request->output);
        verdict = gates_judge(&request->output.gates, &comparison, &request->messages);
    }
    comparison_free(&comparison);
    skipped_set_free(&skipped);
    return can_judge ? verdict : VERDICT_UNKNOWN;
}

static int compare(struct request *request, const struct runs *runs) {
    struct output_file file;
    if (!output_file_open(&file, NULL, &request->messages))
        return STATUS_FAILED;
    request->output.screen = console_screen(file.stream);
    enum verdict verdict = put_comparison(request, runs);
    for (size_t i = 0; i < runs->count; i++)
        reporting_warn(&runs->items[i]);
    if (!output_file_close(&file, verdict != VERDICT_UNKNOWN, &request->messages))
        return STATUS_FAILED;
    return verdict == VERDICT_FAILED ? STATUS_GATE_TRIPPED : STATUS_OK;
}

static int run(struct request *request) {
    static const char *const defaults[] = {DEFAULT_DUMP OLD_SUFFIX, DEFAULT_DUMP};
    size_t given = request->operands.count;
    bool has_versus = request->diff.has_versus;
    struct runs runs = {.count = given ?: SIDES,
                        .old_count = has_versus ? request->diff.old_count : 1};
    if (has_versus && (!runs.old_count || runs.old_count == given))
        return USAGE_ERROR(request, "--versus needs dumps on both sides: OLD... --versus NEW...");
    if (!has_versus && runs.count != SIDES)
        return USAGE_ERROR(
            request,
            "diff takes two dumps, OLD and NEW, or OLD... --versus NEW..., or none for %s and %s",
            defaults[0], defaults[1]);
    const char *const *paths = given ? request->operands.items : defaults;
    runs.items = allocate_zeroed(runs.count, sizeof *runs.items);
    bool is_open = true;
    for (size_t i = 0; is_open && i < runs.count; i++)
        is_open = reporting_open(request, &runs.items[i], &paths[i], 1);
    int status = is_open ? compare(request, &runs) : STATUS_FAILED;
    for (size_t i = 0; i < runs.count; i++)
        reporting_close(&runs.items[i]);
    free(runs.items);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .bit = FOR_DIFF,
    .operands = "[OLD NEW | OLD... --versus NEW...]",
    .summary = "Show what changed between two runs, by default the last two",
    .example = "fprof diff --fail-if 'calls>5%' main.fprof branch.fprof",
    .run = run,
};
