#include <unistd.h>

#include "cli/args/values.h"
#include "cli/commands/reporting.h"

// kcachegrind takes a name for a prefix, and so loads these together.
static char *thread_file(const char *prefix, size_t number) {
    return format_text("%s-%02zu", prefix, number);
}

static bool write_each_thread(struct request *request, struct reporting *reporting) {
    const struct selection *all = &reporting->selection;
    bool is_written = true;
    for (size_t i = 0; is_written && i < all->thread_count; i++) {
        AUTO_FREE char *path = thread_file(request->output_path, i + 1);
        struct selection one = selection_of_threads(all, all->threads + i, 1);
        is_written = reporting_write(request, reporting, &one, request->format->writer, path);
    }
    AUTO_FREE char *next = thread_file(request->output_path, all->thread_count + 1);
    if (access(next, F_OK) == 0)
        warn_user(&request->messages,
                  "%s is left from an earlier run; remove it, or a viewer will add it to these",
                  next);
    return is_written;
}

static bool write_all(struct request *request, struct reporting *reporting) {
    return reporting_write(request, reporting, &reporting->selection, request->format->writer,
                           request->output_path);
}

static int run(struct request *request) {
    const char *path = request->output_path;
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    if (path && !request->format)
        request->format = format_for_file(path);
    const struct format *format = request->format;
    if (!format) {
        AUTO_FREE char *names = choices_text(format_choice);
        return path
                   ? USAGE_ERROR(request, "the name %s does not tell the format; give --to with %s",
                                 path, names)
                   : USAGE_ERROR(request, "convert needs --to with %s", names);
    }
    if (request->per_thread && !path)
        return USAGE_ERROR(request,
                           "--per-thread writes a file for each thread, so it needs -o PREFIX");
    if (request->has_timeline_limits && !format->is_timeline)
        return USAGE_ERROR(request, "--budget and --min-duration are for timelines, not for %s",
                           format->name);
    if (request->has_ranking && !format->writer->of_ranking)
        return USAGE_ERROR(request, "--sort, --columns and --by are for csv, not for %s",
                           format->name);
    if (format->is_binary && !path && isatty(STDOUT_FILENO))
        return USAGE_ERROR(request, "%s is binary and is not written to a terminal; give -o FILE",
                           format->name);
    if (!request->has_names)
        request->output.names = format->names;
    return reporting_run(request, request->per_thread ? write_each_thread : write_all);
}

const struct command convert_command = {
    .name = "convert",
    .bit = FOR_CONVERT,
    .operands = "[DUMP...]",
    .summary = "Write the profile or the timeline for another tool",
    .example = "fprof convert --to callgrind | kcachegrind /dev/stdin",
    .run = run,
};
