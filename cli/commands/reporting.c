#include "cli/commands/reporting.h"

#include <sys/resource.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/io/inputs.h"
#include "cli/io/output_file.h"
#include "libfmt/query/caveats.h"

// Each dump stays open, and a parallel job may have thousands.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool reporting_open(struct request *request, struct reporting *reporting,
                    const char *const *operands, size_t count) {
    struct messages *messages = &request->messages;
    *reporting = (struct reporting){0};
    struct inputs inputs = {0};
    inputs_find(&inputs, operands, count, messages);
    allow_many_files();
    console_progress(0, 1);
    bool opened = trace_open(&reporting->trace, inputs.paths.items, inputs.paths.count,
                             &request->report.symbols, messages);
    if (opened) {
        opened =
            selection_build(&reporting->selection, &reporting->trace, &request->report, messages);
        read_log_init(&reporting->log, &reporting->trace, messages);
        reporting->log.progress = console_progress;
    }
    if (request->output_path && inputs_include(&inputs, request->output_path))
        opened =
            fail(messages, "%s is the dump itself; give -o another name", request->output_path);
    inputs_free(&inputs);
    if (opened && !caveats_require_events(&reporting->trace.dump, messages)) {
        // The facts of an empty dump are just what helps to find out why.
        opened = request->command->bit == FOR_INFO;
        if (opened) {
            warn_user(messages, "%s", messages->error);
            free(messages->error);
            messages->error = NULL;
        }
    }
    // These commands say it in their own output.
    if (opened && !(request->command->bit & (FOR_TOP | FOR_TREE | FOR_INFO)))
        caveats_state_omissions(&reporting->trace, messages);
    return opened;
}

void reporting_close(struct reporting *reporting) {
    read_log_free(&reporting->log);
    selection_free(&reporting->selection);
    trace_close(&reporting->trace);
}

void reporting_warn(const struct reporting *reporting) {
    caveats_collect(&reporting->trace, &reporting->selection, &reporting->log);
}

static bool write_to(struct request *request, struct reporting *reporting,
                     const struct selection *selection, const struct writer *writer,
                     const char *path, bool per_thread) {
    struct output_file file;
    if (!output_file_open(&file, path, &request->messages))
        return false;
    request->output.screen = console_screen(file.stream);
    // Output that flows while the dump is read must not be mixed with a progress line.
    if (request->format && request->format->is_timeline && isatty(fileno(file.stream)))
        reporting->log.progress = NULL;

    size_t count = per_thread ? selection->thread_count : 1;
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < count && !ferror(file.stream); i++) {
        struct selection part =
            per_thread ? selection_of_threads(selection, selection->threads + i, 1) : *selection;
        fputs(i ? "\n" : "", file.stream);
        is_whole = writer_run(writer, &reporting->trace, &part, &request->output, &reporting->log);
    }
    return output_file_close(&file, is_whole, &request->messages);
}

bool reporting_write(struct request *request, struct reporting *reporting,
                     const struct selection *selection, const struct writer *writer,
                     const char *path) {
    return write_to(request, reporting, selection, writer, path, false);
}

bool reporting_print(struct request *request, struct reporting *reporting,
                     const struct writer *writer) {
    return write_to(request, reporting, &reporting->selection, writer, NULL, request->per_thread);
}

int reporting_run(struct request *request, report_job *job) {
    struct reporting reporting;
    bool is_done =
        reporting_open(request, &reporting, request->operands.items, request->operands.count) &&
        job(request, &reporting);
    if (is_done)
        reporting_warn(&reporting);
    reporting_close(&reporting);
    return is_done ? STATUS_OK : STATUS_FAILED;
}
