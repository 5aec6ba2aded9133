#include "libfmt/writers/terminal/slowest.h"

#include "cli/commands/reporting.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "libfmt/query/pattern.h"
#include "libfmt/query/sampled.h"

static bool has_single_calls(const struct trace *trace, uint32_t function) {
    return !trace_skips(trace, function) && !trace->dump.functions.items[function].is_sampled &&
           (function >= PSEUDO_FUNCTIONS || is_wait(function));
}

// Keeps only the functions whose calls were recorded. Fails if there are none.
static bool find_functions(const struct trace *trace, const char *pattern, index_array *found,
                           struct messages *messages) {
    *found = pattern_find(trace, PATTERN_OF_NAMES, pattern);
    if (!found->count) {
        AUTO_FREE char *hint = pattern_hint(trace, PATTERN_OF_NAMES, pattern);
        return fail(messages, "'%s' matches no function or span%s", pattern, hint);
    }
    size_t kept = 0, skipped = 0;
    // A glob such as * is not meant to list the waits beside the functions.
    bool takes_waits = ARRAY_LAST(*found) < PSEUDO_FUNCTIONS;
    ARRAY_EACH(function, *found) {
        skipped += trace_skips(trace, *function);
        if (has_single_calls(trace, *function) && (takes_waits || !is_wait(*function)))
            found->items[kept++] = *function;
    }
    found->count = kept;
    if (skipped && kept)
        warn_user(messages, "'%s' misses some functions, which were skipped in recording", pattern);
    if (kept)
        return true;
    return skipped
               ? fail(messages,
                      "'%s' matches only what was skipped in recording; record with --keep '%s'",
                      pattern, pattern)
               : fail(messages, "'%s' matches only code with no hooks, which has no single calls",
                      pattern);
}

static bool print(struct request *request, struct reporting *reporting) {
    const struct trace *trace = &reporting->trace;
    struct slowest slowest = {0};
    struct slowest_report report = {trace, &reporting->selection,
                                    trace_rows(trace, ROWS_OF_FUNCTIONS, request->output.names),
                                    request->operands.items[0], &slowest};
    index_array functions = {0};
    struct output_file file;
    bool is_done =
        find_functions(trace, report.pattern, &functions, &request->messages) &&
        slowest_find(&slowest, trace, report.selection,
                     (struct slowest_options){report.rows, functions.items, functions.count,
                                              .limit = request->output.max_lines},
                     &reporting->log) &&
        output_file_open(&file, NULL, &request->messages);
    if (is_done) {
        struct screen screen = console_screen(file.stream);
        slowest_put(&report, &screen);
        is_done = output_file_close(&file, true, &request->messages);
    }
    slowest_free(&slowest);
    free(functions.items);
    return is_done;
}

static int run(struct request *request) {
    if (!request->operands.count)
        return USAGE_ERROR(request, "slowest needs the name of a function or span, or a pattern; "
                                    "`fprof top --sort max` lists them");
    struct reporting reporting;
    bool is_done = reporting_open(request, &reporting, request->operands.items + 1,
                                  request->operands.count - 1) &&
                   print(request, &reporting);
    if (is_done)
        reporting_warn(&reporting);
    reporting_close(&reporting);
    return is_done ? STATUS_OK : STATUS_FAILED;
}

const struct command slowest_command = {
    .name = "slowest",
    .bit = FOR_SLOWEST,
    .operands = "PATTERN [DUMP...]",
    .summary = "List the longest calls of some functions or spans",
    .example = "fprof slowest handle_request -n 5",
    .run = run,
};
