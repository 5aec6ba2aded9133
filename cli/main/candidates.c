#include "cli/main/candidates.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/io/inputs.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/reader/inflater.h"

struct candidates candidates_start(const char *word, const char *stem) {
    return (struct candidates){.word = word, .stem = stem};
}

void candidates_add(struct candidates *candidates, const char *text, const char *description) {
    if (!*text || !starts_with(text, candidates->stem))
        return;
    // A control character would break a line of the answer, or reach the terminal.
    AUTO_FREE char *clean = text_clean(text);
    if (strcmp(clean, text) == 0 &&
        intern_text_index(&candidates->texts, text) == candidates->descriptions.count)
        ARRAY_PUSH(candidates->descriptions, description);
}

static bool starts_with_record(const char *path, off_t size) {
    struct source source = {path, open(path, O_RDONLY | O_CLOEXEC), .size = (uint64_t)size};
    if (source.fd < 0)
        return false;
    struct inflater inflater = {0};
    byte_array content = {0};
    struct record record;
    bool has_record = size && inflate_record(&inflater, &source, 0, &content, &record);
    free(content.items);
    inflater_free(&inflater);
    close(source.fd);
    return has_record;
}

void candidates_add_dumps(struct candidates *candidates) {
    const char *name = path_name(candidates->stem);
    AUTO_FREE char *folder = checked(strndup(candidates->stem, (size_t)(name - candidates->stem)));
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = format_text("%s%s", folder, entry->d_name);
        AUTO_FREE char *as_folder = format_text("%s/", path);
        struct stat status;
        if (!starts_with(entry->d_name, name) || (*entry->d_name == '.' && *name != '.') ||
            stat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            candidates_add(candidates, as_folder, "");
        else if (S_ISREG(status.st_mode) && starts_with_record(path, status.st_size))
            candidates_add(candidates, path, "");
    }
}

static const char *name_of(const struct trace *trace, uint32_t function, enum value_kind kind,
                           const char *stem) {
    if (kind == VALUE_SOURCE)
        return path_name(symbols_place(trace->symbols, function).file ?: "");
    if (kind == VALUE_MODULE)
        return path_name(symbols_module(trace->symbols, function) ?: "");
    // Whoever types on past the short name wants to tell overloads apart.
    const struct names *names = symbols_names(trace->symbols, function);
    return starts_with(names->brief, stem) ? names->brief : names->signature;
}

static void add_from_trace(struct candidates *candidates, const struct trace *trace,
                           enum value_kind kind) {
    const struct dump *dump = &trace->dump;
    if (kind == VALUE_THREAD)
        ARRAY_EACH(thread, dump->threads)
            candidates_add(candidates, thread->name, "");
    else if (kind == VALUE_PROCESS)
        ARRAY_EACH(process, dump->processes)
            candidates_add(candidates, format_short("%u", process->pid).text, "");
    else
        for (uint32_t i = PSEUDO_FUNCTIONS; i < dump->functions.count; i++)
            candidates_add(candidates, name_of(trace, i, kind, candidates->stem), "");
}

void candidates_add_from_dumps(struct candidates *candidates, struct request *request,
                               enum value_kind kind) {
    // The user's shell must wait for neither a server nor a pipe.
    unsetenv("DEBUGINFOD_URLS");
    struct inputs inputs = {0};
    inputs_find(&inputs, request->operands.items, request->operands.count, &request->messages);
    ARRAY_EACH(path, inputs.paths) {
        struct stat status;
        if (strcmp(*path, "-") == 0 || stat(*path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct trace trace;
        if (trace_open(&trace, path, 1, &request->report.symbols, &request->messages))
            add_from_trace(candidates, &trace, kind);
        trace_close(&trace);
    }
    inputs_free(&inputs);
}

void candidates_put(struct candidates *candidates, const char *kind) {
    if (!strchr(candidates->word, '\n'))
        printf("%s\n%.*s\n%s\n", kind, (int)(candidates->stem - candidates->word), candidates->word,
               candidates->stem);
    for (size_t i = 0; i < candidates->descriptions.count; i++)
        printf("%s\t%s\n", candidates->texts.entries.items[i].bytes,
               candidates->descriptions.items[i]);
    intern_table_free(&candidates->texts);
    free(candidates->descriptions.items);
}
