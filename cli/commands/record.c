#include <errno.h>
#include <unistd.h>

#include "cli/args/variables.h"
#include "cli/record/launch.h"
#include "cli/record/review.h"
#include "cli/record/stand_in.h"
#include "cli/record/ticker.h"

enum { DEFAULT_TICK_NS = 200000 };

struct recording {
    struct request *request;
    struct launch launch;
    struct stand_in stand_in;
    struct run_dump dump;
    struct ticker ticker;
};

static void start_ticker(struct recording *recording) {
    const struct record_options *options = &recording->request->record;
    if (options->is_sampled && !ticker_start(&recording->ticker, recording->dump.file.path.text,
                                             options->tick_ns ?: DEFAULT_TICK_NS))
        warn_user(&recording->request->messages,
                  "cannot start the sampled clock: %s; using the precise one", strerror(errno));
}

// These options do their work only while `record` is there.
static bool waits_for_all(const struct record_options *options) {
    return options->waits_for_all || options->max_overhead_percent > 0 || options->skip.count ||
           options->takes_cpu || options->snapshot_rules.count || options->settings.keep_last.bytes;
}

static void child_changed(void *context, pid_t pid, int status) {
    struct recording *recording = context;
    (void)pid, (void)status;
    ticker_check(&recording->ticker);
}

static void finish_dump(struct recording *recording, bool has_started) {
    struct run_dump *dump = &recording->dump;
    run_dump_note_ending(dump, recording->stand_in.status, kernel_clock_ns(CLOCK_MONOTONIC));
    dump->run.starved_ns = ticker_stop(&recording->ticker);
    run_dump_salvage(dump);
    struct review review = {dump, &recording->request->record};
    if (has_started)
        review_explain(&review, stand_in_run_last_job(&recording->stand_in, review_run, &review));
    run_dump_append_ending(dump);
}

static void record(struct recording *recording) {
    const struct record_options *options = &recording->request->record;
    bool is_file = recording->dump.file.is_regular;
    if (is_file)
        start_ticker(recording);
    if (waits_for_all(options))
        stand_in_wait_for_all(&recording->stand_in);
    bool has_started = launch_release(&recording->launch, &recording->request->messages);
    stand_in_wait(&recording->stand_in, options->snapshot_rules.count,
                  (struct stand_in_hooks){child_changed, recording});
    stand_in_stop(&recording->stand_in);
    if (is_file)
        finish_dump(recording, has_started);
}

static int check_usage(struct request *request) {
    if (!request->operands.count)
        return USAGE_ERROR(request, "record needs a program to run, as in: fprof record -- ./app");
    if (request->record.tick_ns && !request->record.is_sampled)
        return USAGE_ERROR(request, "--tick is for the sampled clock; add --clock sampled");
    if (strcmp(request->output_path, "-") == 0)
        return USAGE_ERROR(request, "a dump must be a file; standard output is the program's");
    return STATUS_OK;
}

static int run(struct request *request) {
    variables_merge(&request->record);
    // The dump of a `record` around this one is taken.
    const char *pattern = dump_is_of_record() ? NULL : request->record.settings.output;
    request->output_path = request->output_path ?: pattern ?: DEFAULT_DUMP;
    AUTO_FREE struct recording *recording = allocate_zeroed(1, sizeof *recording);
    recording->request = request;
    struct launch *launch = &recording->launch;
    int status = check_usage(request) ?: launch_prepare(launch, request);
    if (status != STATUS_OK)
        return status;
    unsetenv("DEBUGINFOD_URLS"); // a stalled server must not keep the user waiting
    stand_in_start(&recording->stand_in, launch->pid, launch->program);
    if (!run_dump_open(&recording->dump, launch->dump.text, launch->pid, request)) {
        launch_cancel(launch);
        stand_in_stop(&recording->stand_in);
        return STATUS_FAILED;
    }
    record(recording);
    run_dump_close(&recording->dump);
    return stand_in_exit_status(&recording->stand_in);
}

const struct command record_command = {
    .name = "record",
    .bit = FOR_RECORD,
    .operands = "[--] COMMAND [ARG...]",
    .summary = "Record the calls of a program built with -finstrument-functions",
    .example = "fprof record -o run.fprof -- ./app input.txt",
    .run = run,
};
