#include "libraw/reader/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "libraw/config/settings.h"
#include "libraw/reader/survey.h"
#include "libraw/store/salvage.h"

enum { DAMAGE_LISTED = 5 };

void findings_add_damage(struct findings *findings, struct damage damage) {
    if (findings->damage.count < DAMAGE_LISTED)
        ARRAY_PUSH(findings->damage, damage);
    findings->damaged_places++;
    findings->damaged_bytes += damage.size;
}

void findings_free(struct findings *findings) {
    free(findings->damage.items);
    *findings = (struct findings){0};
}

// A dump is read more than once, so a pipe is copied first. Returns -1 on failure.
static int copy_to_temporary_file(int from) {
    AUTO_FREE char *path = format_text("%s/fprof-XXXXXX", setting("TMPDIR") ?: P_tmpdir);
    int to = mkostemp(path, O_CLOEXEC);
    if (to < 0)
        return -1;
    unlink(path);
    char buffer[1 << 16];
    const uint32_t magic = ZSTD_MAGICNUMBER;
    bool has_frames = false; // what has none is no dump, and may never end
    for (ssize_t size, total = 0;
         (has_frames || total < MAX_LEADING_DAMAGE) && (size = read(from, buffer, sizeof buffer));
         total += size) {
        errno = size < 0 ? errno : ENOSPC;
        if (size < 0 || write(to, buffer, (size_t)size) != size) {
            close(to);
            return -1;
        }
        has_frames = has_frames || memmem(buffer, (size_t)size, &magic, sizeof magic);
    }
    return to;
}

static bool open_source(struct source *source, const char *path, struct messages *messages) {
    struct stat status;
    source->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return fail(messages, "cannot read %s: %s%s", source->name, strerror(errno),
                    errno == ENOENT ? "; record one with: fprof record -- COMMAND" : "");
    if (S_ISDIR(status.st_mode))
        return fail(messages, "%s is a directory, not a dump", source->name);
    if (isatty(source->fd))
        return fail(messages, "%s is a terminal, not a dump", source->name);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        int copy = copy_to_temporary_file(source->fd);
        if (copy < 0 || fstat(copy, &status) != 0)
            return fail(messages,
                        "cannot copy %s to a temporary file: %s; set TMPDIR to a folder with room",
                        source->name, strerror(errno));
        close(source->fd);
        source->fd = copy;
    }
    source->size = (uint64_t)status.st_size;
    return true;
}

bool keep_frame(void *bytes, struct piece frame) {
    bytes_append(bytes, frame.bytes, frame.size);
    return true;
}

static bool add_dump(struct survey *survey, const char *path, struct messages *messages) {
    struct dump *dump = survey->dump;
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = intern_text(&dump->texts, is_stdin ? "standard input" : path);

    // The spools come first: whatever leaves them meanwhile is then in the file.
    byte_array spooled = {0};
    struct encoder encoder = {0};
    if (!is_stdin)
        salvage_peek(path, &encoder, keep_frame, &spooled);
    encoder_release(&encoder);

    uint32_t file = (uint32_t)dump->sources.count;
    ARRAY_PUSH(dump->sources, (struct source){.name = name, .fd = -1});
    ARRAY_PUSH(dump->sources, (struct source){name, -1, spooled.items, spooled.count});
    if (!open_source(&dump->sources.items[file], is_stdin ? NULL : path, messages))
        return false;
    dump->size += dump->sources.items[file].size;
    if (!dump->sources.items[file].size && !spooled.count)
        return fail(messages, "%s is empty, not a dump; record one with: fprof record -- COMMAND",
                    name);
    return survey_source(survey, file, spooled.count > 0, messages) &&
           survey_source(survey, file + 1, false, messages);
}

bool dump_open(struct dump *dump, const char *const *paths, size_t path_count,
               struct messages *messages) {
    static const char *const pseudo_names[] = {"root", "[lost]", "[unknown callers]", "[hidden]"};
    *dump = (struct dump){0};
    for (size_t i = 0; i < PSEUDO_FUNCTIONS; i++)
        ARRAY_PUSH(dump->functions,
                   (struct function){FUNCTION_PSEUDO, NO_INDEX, .name = pseudo_names[i]});
    struct survey survey = {.dump = dump, .run = NO_INDEX};
    bool opened = true;
    for (size_t i = 0; opened && i < path_count; i++)
        opened = add_dump(&survey, paths[i], messages);
    survey_finish(&survey);
    return opened;
}

void dump_close(struct dump *dump) {
    ARRAY_EACH(source, dump->sources) {
        if (source->fd >= 0)
            close(source->fd);
        free(source->memory);
    }
    free(dump->sources.items);
    free(dump->runs.items);
    free(dump->processes.items);
    free(dump->threads.items);
    free(dump->extents.items);
    free(dump->modules.items);
    free(dump->functions.items);
    free(dump->metadata.items);
    free(dump->notices.items);
    free(dump->cpu_records.items);
    findings_free(&dump->at_open);
    intern_table_free(&dump->texts);
    intern_table_free(&dump->packed_modules);
    intern_table_free(&dump->packed_spans);
    index_map_free(&dump->functions_by_place);
    *dump = (struct dump){0};
}
