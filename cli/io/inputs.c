#include "cli/io/inputs.h"

#include <dirent.h>
#include <sys/stat.h>

#include "libfmt/text/text.h"
#include "libraw/base/files.h"
#include "libraw/config/dump_path.h"
#include "libraw/os/clock.h"

// Returns 0 if there is no such file.
static uint64_t modified_ns(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? timespec_ns(status.st_mtim) + 1 : 0;
}

// The ranks of NAME.old are NAME.rankN.old.
static void find_ranks(struct inputs *inputs, const char *path, text_array *ranks) {
    const char *name = path_name(path),
               *suffix = ends_with(name, strlen(name), OLD_SUFFIX) ? OLD_SUFFIX : "";
    AUTO_FREE char *folder = checked(strndup(path, (size_t)(name - path)));
    AUTO_FREE char *prefix =
        format_text("%.*s" RANK_SUFFIX, (int)(strlen(name) - strlen(suffix)), name);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *entry = entries[i]->d_name;
        size_t digits =
            starts_with(entry, prefix) ? strspn(entry + strlen(prefix), "0123456789") : 0;
        if (digits && strcmp(entry + strlen(prefix) + digits, suffix) == 0) {
            AUTO_FREE char *rank = format_text("%s%s", folder, entry);
            ARRAY_PUSH(*ranks, intern_text(&inputs->texts, rank));
        }
        free(entries[i]);
    }
}

// Runs with and without mpirun take turns at the default name, and then the newer is meant.
static void add_dump_or_ranks(struct inputs *inputs, const char *path, struct messages *messages) {
    text_array ranks = {0};
    uint64_t single_ns = modified_ns(path);
    if (!single_ns || strcmp(path, DEFAULT_DUMP) == 0 || strcmp(path, DEFAULT_DUMP OLD_SUFFIX) == 0)
        find_ranks(inputs, path, &ranks);
    bool takes_ranks = ranks.count && modified_ns(ranks.items[0]) > single_ns;
    if (ranks.count && single_ns)
        warn_user(messages, "there are both %s and the ranks from %s on; reading %s, as the newer",
                  path, ranks.items[0], takes_ranks ? "the ranks" : path);
    for (size_t i = 0; i < (takes_ranks ? ranks.count : 1); i++)
        ARRAY_PUSH(inputs->paths, takes_ranks ? ranks.items[i] : path);
    free(ranks.items);
}

void inputs_find(struct inputs *inputs, const char *const *operands, size_t count,
                 struct messages *messages) {
    if (!count)
        add_dump_or_ranks(inputs, DEFAULT_DUMP, messages);
    for (size_t i = 0; i < count; i++) {
        // A glob also takes the folder of spools, which is read with its dump.
        struct stat status;
        if (!i || !ends_with(operands[i], strlen(operands[i]), LIVE_SUFFIX) ||
            stat(operands[i], &status) != 0 || !S_ISDIR(status.st_mode))
            add_dump_or_ranks(inputs, operands[i], messages);
    }
}

bool inputs_include(const struct inputs *inputs, const char *path) {
    ARRAY_EACH(candidate, inputs->paths)
        if (is_same_file(path, *candidate))
            return true;
    return false;
}

void inputs_free(struct inputs *inputs) {
    free(inputs->paths.items);
    intern_table_free(&inputs->texts);
}
