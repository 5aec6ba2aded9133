#include "cli/record/snapshot_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfmt/text/units.h"
#include "libraw/store/snapshot.h"

static const char *name_snapshot(struct path *path, const char *dump_path, size_t number) {
    return path_join(path, dump_path, format_short(SNAPSHOT_SUFFIX "%zu", number).text);
}

size_t snapshot_file_free_number(const char *dump_path, size_t least) {
    struct path path;
    while (access(name_snapshot(&path, dump_path, least), F_OK) == 0)
        least++;
    return least;
}

static int append_to_file(const char *path, const byte_array *bytes) {
    FILE *out = fopen(path, "ae");
    bool is_written = out && fwrite(bytes->items, 1, bytes->count, out) == bytes->count;
    return out && fclose(out) == 0 && is_written ? 0 : -errno;
}

static int add_names(struct snapshot_file *file, const char *path, struct messages *messages) {
    byte_array frames = {0};
    struct dump dump;
    if (dump_open(&dump, &path, 1, messages))
        naming_append(&(struct naming){file->rules, file->held, keep_frame, &frames}, &dump,
                      messages);
    ARRAY_EACH(run, dump.runs)
        file->kept_since_ns = MAXIMUM(file->kept_since_ns, run->dropped_before_ns);
    file->size = dump.size + frames.count;
    dump_close(&dump);
    int error = frames.count ? append_to_file(path, &frames) : 0;
    free(frames.items);
    return error;
}

bool snapshot_file_save(struct snapshot_file *file, struct messages *messages) {
    bool is_numbered = !*file->path.text;
    struct stat status;
    if (!is_numbered && stat(file->path.text, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(messages, "cannot write %s: it is not a file", file->path.text);
    struct path draft;
    path_join(&draft, is_numbered ? file->dump_path : file->path.text,
              format_short(".part-%d", getpid()).text);
    struct encoder encoder = {0};
    int error = snapshot_save(file->dump_path, draft.text, &encoder);
    encoder_release(&encoder);
    error = error ?: add_names(file, draft.text, messages);
    if (is_numbered)
        name_snapshot(&file->path, file->dump_path,
                      snapshot_file_free_number(file->dump_path, file->number));
    if (!error && rename(draft.text, file->path.text) != 0)
        error = -errno;
    if (error)
        unlink(draft.text);
    return !error || fail(messages, "cannot write %s: %s", file->path.text, dump_error_text(error));
}
