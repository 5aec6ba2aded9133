#include "cli/browse/model/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/os/clock.h"

enum { TAB_COLUMNS = 8, MAX_SOURCE_BYTES = 64000000 };

// Spaces stand for tabs, and what cannot be printed is spelled out, a zero byte too.
static char *clean_line(const char *line, size_t length) {
    length -= length && line[length - 1] == '\n';
    length -= length && line[length - 1] == '\r';
    byte_array plain = {0};
    for (size_t i = 0, column = 0; i < length; i++) {
        size_t blanks = TAB_COLUMNS - column % TAB_COLUMNS;
        if (line[i] == '\t')
            bytes_append(&plain, "        ", blanks);
        else
            bytes_append(&plain, line[i] ? line + i : "\\x00", line[i] ? 1 : strlen("\\x00"));
        column += line[i] == '\t' ? blanks : (line[i] & 0xc0) != 0x80;
    }
    bytes_append(&plain, "", 1);
    AUTO_FREE char *text = (char *)plain.items;
    return text_clean(text);
}

static bool read_lines(struct source_file *file, FILE *in, uint64_t recorded_ns,
                       struct messages *messages) {
    struct stat status;
    if (fstat(fileno(in), &status) != 0 || !S_ISREG(status.st_mode))
        return fail(messages, "The source is not a regular file: %s", file->path);
    if (status.st_size > MAX_SOURCE_BYTES)
        return fail(messages, "The source is larger than %s: %s",
                    format_size(MAX_SOURCE_BYTES).text, file->path);
    file->has_changed =
        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec >
        recorded_ns;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, in)) > 0;)
        ARRAY_PUSH(file->lines, clean_line(line, (size_t)length));
    return !ferror(in) || fail(messages, "Cannot read %s: %s", file->path, strerror(errno));
}

bool source_file_read(struct source_file *file, const struct trace *trace, const struct row *row,
                      struct messages *messages) {
    *file = (struct source_file){0};
    if (trace->dump.functions.items[row->function].kind != FUNCTION_CODE)
        return fail(messages, "Only functions have a source, and this is none: %s", row->label);
    struct place place = symbols_place(trace->symbols, row->function);
    if (!place.file)
        return fail(messages, "No source is known; build with -g to see that of %s", row->label);
    file->path = text_clean(place.file);
    // The path comes from the dump, and opening a pipe would wait for a writer.
    int descriptor = open(place.file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return fail(messages, "%s (--source-map OLD=NEW moves sources): %s", strerror(errno),
                    file->path);
    FILE *in = checked(fdopen(descriptor, "r"));
    bool is_read = read_lines(file, in, trace->dump.origin_ns, messages);
    fclose(in);
    file->line = place.line <= file->lines.count ? place.line : 0;
    file->has_changed |= place.line > file->lines.count;
    return is_read;
}

void source_file_free(struct source_file *file) {
    ARRAY_EACH(line, file->lines)
        free(*line);
    free(file->lines.items);
    free(file->path);
}
