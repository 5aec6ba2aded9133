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

bool reporting_open(struct request *request, struct report *report, const char *const *operands,
                    size_t count) {
    struct messages *messages = &request->messages;
    struct inputs inputs = {0};
    inputs_find(&inputs, operands, count, messages);
    allow_many_files();
    request->report.progress = console_progress;
    console_progress(0, 1);
    bool opened =
        report_open(report, inputs.paths.items, inputs.paths.count, &request->report, messages);
    if (request->output_path && inputs_include(&inputs, request->output_path))
        opened =
            fail(messages, "%s is the dump itself; give -o another name", request->output_path);
    inputs_free(&inputs);
    if (opened && !caveats_require_events(&report->dump, messages)) {
        // The facts of an empty dump are just what helps to find out why.
        opened = request->command == &info_command;
        if (opened) {
            warn_user(messages, "%s", messages->error);
            free(messages->error);
            messages->error = NULL;
        }
    }
    return opened;
}

static bool write_to(struct request *request, struct report *report, writer *write,
                     const char *path, bool per_thread) {
    struct output_file file;
    if (!output_file_open(&file, path, &request->messages))
        return false;
    request->output.screen = console_screen(file.stream);
    // Output that flows while the dump is read must not be mixed with a progress line.
    if (request->format && request->format->is_timeline && isatty(fileno(file.stream)))
        report->options.progress = NULL;

    struct thread_list all = report->threads;
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < (per_thread ? all.count : 1) && !ferror(file.stream); i++) {
        report->threads = per_thread ? (struct thread_list){all.indices + i, 1} : all;
        fputs(i ? "\n" : "", file.stream);
        is_whole = write(report, &request->output);
    }
    report->threads = all;
    return output_file_close(&file, is_whole, &request->messages);
}

bool reporting_write(struct request *request, struct report *report, writer *write,
                     const char *path) {
    return write_to(request, report, write, path, false);
}

bool reporting_print(struct request *request, struct report *report, writer *write) {
    return write_to(request, report, write, NULL, request->per_thread);
}

int reporting_run(struct request *request, report_job *job) {
    struct report report;
    bool is_done =
        reporting_open(request, &report, request->operands.items, request->operands.count) &&
        job(request, &report);
    if (is_done)
        caveats_collect(&report, &request->messages);
    report_close(&report);
    return is_done ? STATUS_OK : STATUS_FAILED;
}
