#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/record/launch.h"
#include "cli/record/ticker.h"
#include "libfmt/query/caveats.h"
#include "libfmt/symbols/store_names.h"
#include "libfmt/text/units.h"
#include "libraw/config/settings.h"

enum { DEFAULT_TICK_NS = 200000, STATUS_SIGNALED = 128 };

struct recording {
    struct request *request;
    struct launch launch;
    struct dump_file file;
    struct encoder encoder;
    struct run_facts run;
    struct ticker ticker;
    struct process_facts warner; // the process that said that it stops recording; else its pid is 0
    int append_error;
};

static bool open_dump(struct recording *recording) {
    const struct request *request = recording->request;
    struct run_facts *run = &recording->run;
    run_facts_start(run);
    run->pid = (uint32_t)recording->launch.pid;
    ARRAY_EACH(word, request->operands)
        quote_command(run->command, sizeof run->command, *word, strlen(*word) + 1);
    recording->file.max_size = request->record.max_size;
    const char *path = recording->launch.dump.text;
    int error = dump_file_open(&recording->file, path, CLAIM_NEW, &recording->encoder, run);
    return !error ||
           fail(&recording->request->messages, "cannot write %s: %s; choose another dump with -o",
                path, dump_error_text(error));
}

// Returns the program's wait status.
static int wait_for_program(struct recording *recording) {
    int status;
    while (!launch_wait(&recording->launch, &status))
        ticker_check(&recording->ticker);
    return status;
}

static void find_warner(struct recording *recording) {
    struct path path;
    char note[32] = "", *code;
    path_join(&path, recording->file.path.text, LIVE_SUFFIX WARNED_FILE);
    if (readlink(path.text, note, sizeof note - 1) < 0)
        return;
    unlink(path.text);
    struct process_facts *warner = &recording->warner;
    *warner = (struct process_facts){.key = unique_key(), .ending = ENDING_CUT, .name = "unknown"};
    warner->pid = (uint32_t)strtoul(note, &code, 10);
    warner->ending_code = (uint32_t)strtoul(code, NULL, 10);
}

// Moves what the dead processes left into the dump, and says how the run ended.
static void close_run(struct recording *recording, int status) {
    struct run_facts *run = &recording->run;
    run->end_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    run->starved_ns = ticker_stop(&recording->ticker);
    run->ending = WIFSIGNALED(status) ? ENDING_SIGNALED : ENDING_EXITED;
    run->ending_code = (uint32_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    find_warner(recording);
    struct death death = {run->pid, WIFSIGNALED(status) ? run->ending_code : 0, run->end_ns};
    salvage_sweep(&recording->file, &recording->encoder, &death);
    dump_file_append(&recording->file, encode_run(&recording->encoder, run), APPEND_ENDING, NULL);
}

static bool append_frame(void *context, struct piece frame) {
    struct recording *recording = context;
    recording->append_error = dump_file_append(&recording->file, frame, APPEND_ENDING, NULL);
    return !recording->append_error;
}

static void append_names(struct recording *recording, const struct dump *dump, bool is_cut) {
    struct messages *messages = &recording->request->messages;
    struct symbols *symbols = symbols_new(dump, &(struct symbol_options){0}, messages);
    if (!store_names(dump, symbols, append_frame, recording, &(struct naming_tally){0}) && !is_cut)
        warn_user(messages,
                  "cannot add the names to %s: %s; keep the binaries, or run fprof symbolize",
                  recording->file.path.text, dump_error_text(recording->append_error));
    symbols_free(symbols);
}

// Reports must know that the dump is incomplete, even if no process could write that itself.
static void speak_for_warner(struct recording *recording, const struct dump *dump) {
    ARRAY_EACH(process, dump->processes)
        if (process->ending == ENDING_CUT)
            return;
    append_frame(recording,
                 encode_process(&recording->encoder, &recording->warner, (struct catalog_view){0}));
}

static void review_dump(struct recording *recording) {
    struct request *request = recording->request;
    const char *path = recording->file.path.text;
    struct dump dump;
    if (dump_open(&dump, &path, 1, &request->messages)) {
        bool has_warned = recording->warner.pid;
        if (has_warned)
            speak_for_warner(recording, &dump);
        bool is_cut = has_warned || caveats_warn_of_ending(&dump, ENDING_CUT, &request->messages);
        if (!request->record.skips_names)
            append_names(recording, &dump, is_cut);
        if ((is_cut || caveats_require_events(&dump, &request->messages)) && isatty(STDERR_FILENO))
            console_say("wrote %s (%s)", path, format_size(dump.size).text);
    }
    dump_close(&dump);
}

static int record(struct recording *recording) {
    struct request *request = recording->request;
    const struct record_options *options = &request->record;
    bool is_file = recording->file.is_regular;
    if (options->is_sampled && is_file &&
        !ticker_start(&recording->ticker, recording->file.path.text,
                      options->tick_ns ?: DEFAULT_TICK_NS))
        warn_user(&request->messages, "cannot start the sampled clock: %s; using the precise one",
                  strerror(errno));
    bool has_started = launch_release(&recording->launch, &request->messages);
    int status = wait_for_program(recording);
    if (is_file)
        close_run(recording, status);
    if (has_started && is_file)
        review_dump(recording);
    return WIFSIGNALED(status) ? STATUS_SIGNALED + WTERMSIG(status) : WEXITSTATUS(status);
}

// Said here once, rather than by each process of the run.
static void ignore_variable(const char *name, const char *wanted) {
    console_say("%s is ignored: it must be %s, not %s", name, wanted, setting(name));
    unsetenv(name);
}

// A variable of the runtime means the same here as its option.
static void take_variables(struct request *request) {
    struct record_options *options = &request->record;
    const char *size = setting("FPROF_MAX_SIZE"), *toggle = setting("FPROF_TOGGLE_SIGNAL");
    // The dump of a `record` around this one is taken.
    const char *pattern = dump_is_of_record() ? NULL : setting("FPROF_OUT");
    request->output_path = request->output_path ?: pattern ?: DEFAULT_DUMP;
    if (size && !options->max_size && !parse_size(size, &options->max_size))
        ignore_variable("FPROF_MAX_SIZE", WANTED_SIZE);
    if (toggle && !parse_toggle_signal(toggle))
        ignore_variable("FPROF_TOGGLE_SIGNAL", WANTED_SIGNAL);
    if (!clock_source_is_valid())
        ignore_variable("FPROF_CLOCK_SOURCE", WANTED_CLOCK_SOURCE);
}

static int run(struct request *request) {
    if (!request->operands.count)
        return USAGE_ERROR(request, "record needs a program to run, as in: fprof record -- ./app");
    if (request->record.tick_ns && !request->record.is_sampled)
        return USAGE_ERROR(request, "--tick is for the sampled clock; add --clock sampled");
    take_variables(request);
    if (strcmp(request->output_path, "-") == 0)
        return USAGE_ERROR(request, "a dump must be a file; standard output is the program's");

    struct recording recording = {.request = request};
    int status = launch_prepare(&recording.launch, request);
    if (status == STATUS_OK && open_dump(&recording)) {
        status = record(&recording);
        dump_file_close(&recording.file);
    } else if (status == STATUS_OK) {
        launch_cancel(&recording.launch);
        status = STATUS_FAILED;
    }
    encoder_release(&recording.encoder);
    return status;
}

const struct command record_command = {
    .name = "record",
    .bit = FOR_RECORD,
    .operands = "[--] COMMAND [ARG...]",
    .summary = "Record the calls of a program built with -finstrument-functions",
    .example = "fprof record -o run.fprof -- ./app input.txt",
    .run = run,
};
