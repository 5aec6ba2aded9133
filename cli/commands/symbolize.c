// The names go into a copy, which replaces the dump only once it is whole.
#include <errno.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/io/console.h"
#include "cli/io/inputs.h"
#include "cli/io/output_file.h"
#include "libfmt/query/caveats.h"
#include "libfmt/symbols/store_names.h"
#include "libfmt/text/units.h"

static bool replace_with_longer(const struct source *source, const byte_array *more,
                                struct messages *messages) {
    struct output_file file;
    if (!output_file_open(&file, source->name, messages))
        return false;
    int fd = fileno(file.stream);
    off_t copied = 0;
    while (sendfile(fd, source->fd, &copied, 1 << 30) > 0) {
    }
    bool is_whole = (uint64_t)copied >= source->size &&
                    fwrite(more->items, more->count, 1, file.stream) == 1 &&
                    fflush(file.stream) == 0 && fsync(fd) == 0;
    if (!is_whole)
        fail(messages, "cannot write a copy of %s beside it: %s", source->name, strerror(errno));
    return output_file_close(&file, is_whole, messages);
}

static bool add_names(struct request *request, const struct dump *dump) {
    const struct source *source = &dump->sources.items[0];
    if (flock(source->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(&request->messages,
                    "%s is still being written; add its names when the program has ended",
                    source->name);
    if (!caveats_require_events(dump, &request->messages))
        return false;
    struct symbols *symbols = symbols_new(dump, &request->report.symbols, &request->messages);
    struct naming_tally tally = {0};
    byte_array frames = {0};
    store_names(dump, symbols, keep_frame, &frames, &tally);
    symbols_free(symbols);
    bool is_stored = !frames.count || replace_with_longer(source, &frames, &request->messages);
    if (is_stored)
        console_say("%s holds the names of %zu of %s, %zu with file and line", source->name,
                    tally.named, format_count(tally.functions, "function").text, tally.placed);
    free(frames.items);
    return is_stored;
}

static bool symbolize(struct request *request, const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return fail(&request->messages,
                    "symbolize changes a file, and cannot change a pipe; save the dump first");
    struct dump dump;
    bool is_done = dump_open(&dump, &path, 1, &request->messages) && add_names(request, &dump);
    dump_close(&dump);
    return is_done;
}

static int run(struct request *request) {
    struct inputs inputs = {0};
    inputs_find(&inputs, request->operands.items, request->operands.count, &request->messages);
    request->report.symbols.refresh = true;
    bool is_done = true;
    ARRAY_EACH(path, inputs.paths)
        is_done = is_done && symbolize(request, *path);
    inputs_free(&inputs);
    return is_done ? STATUS_OK : STATUS_FAILED;
}

const struct command symbolize_command = {
    .name = "symbolize",
    .bit = FOR_SYMBOLIZE,
    .operands = "[DUMP...]",
    .summary = "Store the names in a dump, so that it outlives its binaries",
    .example = "fprof symbolize --sysroot ~/board/rootfs board.fprof",
    .run = run,
};
