#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/args/variables.h"
#include "cli/io/console.h"
#include "cli/record/job.h"
#include "cli/record/launch.h"
#include "cli/record/policy/snapshots.h"
#include "cli/record/recorder/recorder.h"
#include "cli/record/review.h"
#include "cli/record/stand_in.h"
#include "cli/record/ticker.h"
#include "cli/record/unreached.h"

enum { DEFAULT_TICK_NS = 200000 };

struct recording {
    struct request *request;
    struct launch launch;
    struct stand_in stand_in;
    struct run_dump dump;
    struct ticker ticker;
    struct name_rules rules;
    struct recorder_parts parts;
    struct recorder *recorder;
    int socket_for_unreached;
};

static void start_ticker(struct recording *recording) {
    const struct record_options *options = &recording->request->record;
    if (options->is_sampled && !ticker_start(&recording->ticker, recording->dump.file.path.text,
                                             options->tick_ns ?: DEFAULT_TICK_NS,
                                             clock_source_for(options->settings.clock_source)))
        warn_user(&recording->request->messages,
                  "cannot start the sampled clock: %s; using the precise one", strerror(errno));
}

static void start_recorder(struct recording *recording) {
    struct recorder_parts *parts = &recording->parts;
    parts->policy = policy_new(&recording->rules, parts->dump, parts->held);
    recording->recorder = recorder_start(*parts);
    if (!recording->recorder && recorder_is_needed(parts->options))
        console_say("warning: cannot start the recorder: %s; " WHAT_NEEDS_THE_RECORDER,
                    strerror(errno));
}

static void child_changed(void *context, pid_t pid, int status) {
    struct recording *recording = context;
    ticker_check(&recording->ticker);
    if (pid && WIFSIGNALED(status))
        recorder_note_death(recording->recorder,
                            (struct death){(uint32_t)pid, (uint32_t)WTERMSIG(status),
                                           kernel_clock_ns(CLOCK_MONOTONIC)});
}

static void stop_recorder(struct recording *recording) {
    struct recorder_outcome outcome = recorder_stop(recording->recorder);
    if (outcome.ran_out_of_memory) {
        recording->parts.held = NULL;
        recording->parts.policy = NULL;
        recording->rules.matched = (struct intern_table){0};
    }
    // Otherwise the program also spent CPU time on calls that are not in the dump.
    if (!outcome.had_orders && !recording->parts.options->settings.is_paused)
        recording->dump.run.cpu_ns = recording->stand_in.cpu_ns;
}

static void finish_snapshots(struct recording *recording, struct snapshots *snapshots) {
    do {
        while (snapshots_can_start(snapshots) && !recording->stand_in.is_hurried)
            snapshots_start_one(snapshots);
        ARRAY_EACH(job, snapshots->jobs)
            stand_in_await_job(&recording->stand_in, *job);
        snapshots->jobs.count = 0;
    } while (snapshots->waiting.count && !recording->stand_in.is_hurried);
}

static void finish_dump(struct recording *recording, bool has_started) {
    struct run_dump *dump = &recording->dump;
    run_dump_note_ending(dump, recording->stand_in.status, kernel_clock_ns(CLOCK_MONOTONIC));
    dump->run.starved_ns = ticker_stop(&recording->ticker);
    stop_recorder(recording);
    if (recording->parts.policy)
        finish_snapshots(recording, policy_snapshots(recording->parts.policy));
    unreached_report(recording->socket_for_unreached, dump);
    run_dump_salvage(dump);
    struct review review = {dump, &recording->rules, recording->parts.held};
    if (has_started)
        review_explain(&review,
                       stand_in_await_job(&recording->stand_in, job_start(review_run, &review)));
    run_dump_append_ending(dump);
}

static void record(struct recording *recording) {
    const struct record_options *options = &recording->request->record;
    bool is_file = recording->dump.file.is_regular;
    if (is_file) {
        launch_tell_of_loss(&recording->launch, &recording->dump);
        recording->socket_for_unreached = unreached_listen(&recording->dump);
        start_ticker(recording);
        start_recorder(recording);
    }
    if (options->waits_for_all || options->settings.keep_last.bytes || recorder_is_needed(options))
        stand_in_wait_for_all(&recording->stand_in);
    bool has_started = launch_release(&recording->launch, &recording->request->messages);
    stand_in_wait(&recording->stand_in, options->snapshot_rules.count,
                  (struct stand_in_hooks){child_changed, recording});
    stand_in_stop(&recording->stand_in);
    if (is_file)
        finish_dump(recording, has_started);
}

// All that can fail comes before the dump is opened, which moves an earlier one aside.
static bool prepare(struct recording *recording) {
    struct request *request = recording->request;
    const struct launch *launch = &recording->launch;
    struct recorder_parts *parts = &recording->parts;
    recording->rules.options = &request->record;
    *parts =
        (struct recorder_parts){&request->record, &recording->dump, held_modules_new(), NULL, NULL};
    if (request->record.takes_cpu &&
        !(parts->sampler = sampler_open(launch->pid, parts->held, &request->messages)))
        return false;
    return run_dump_open(&recording->dump, launch->dump.text, launch->pid, request);
}

static void release(struct recording *recording) {
    sampler_close(recording->parts.sampler);
    policy_free(recording->parts.policy);
    held_modules_free(recording->parts.held);
    name_rules_free(&recording->rules);
}

static int check_usage(struct request *request) {
    if (!request->operands.count)
        return USAGE_ERROR(request, "record needs a program to run, as in: fprof record -- ./app");
    if (request->record.tick_ns && !request->record.is_sampled)
        return USAGE_ERROR(request, "--tick is for the sampled clock; add --clock sampled");
    if (request->record.takes_cpu && request->record.is_sampled)
        return USAGE_ERROR(request,
                           "--cpu needs the precise clock to tell in which call a sample fell");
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
    bool is_prepared = prepare(recording);
    if (is_prepared) {
        record(recording);
        run_dump_close(&recording->dump);
        if (recording->dump.file.is_regular)
            review_tell_of_survivors(launch->dump.text);
    } else {
        launch_cancel(launch);
        stand_in_stop(&recording->stand_in);
    }
    release(recording);
    return is_prepared ? stand_in_exit_status(&recording->stand_in) : STATUS_FAILED;
}

const struct command record_command = {
    .name = "record",
    .bit = FOR_RECORD,
    .operands = "[--] COMMAND [ARG...]",
    .summary = "Record the calls of a program built with $(fprof flags)",
    .example = "fprof record -o run.fprof -- ./app input.txt",
    .run = run,
};
