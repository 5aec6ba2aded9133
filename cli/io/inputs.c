#include "cli/io/inputs.h"

#include <sys/stat.h>

#include "cli/io/ranks.h"
#include "libfmt/text/text.h"
#include "libraw/base/files.h"
#include "libraw/config/dump_path.h"

// Runs with and without mpirun take turns at the default name, and then the newer is meant.
static void add_dump_or_ranks(struct inputs *inputs, const char *path, struct messages *messages) {
    text_array ranks = {0};
    uint64_t single_ns = modified_ns(path);
    if (!single_ns || strcmp(path, DEFAULT_DUMP) == 0 || strcmp(path, DEFAULT_DUMP OLD_SUFFIX) == 0)
        ranks_find(&ranks, path, &inputs->texts);
    bool takes_ranks = ranks.count && modified_ns(ranks.items[0]) > single_ns;
    if (ranks.count && single_ns)
        warn_user(messages, "there are both %s and the ranks from %s on; reading %s, as the newer",
                  path, ranks.items[0], takes_ranks ? "the ranks" : path);
    if (takes_ranks)
        ranks_keep_newest_job(&ranks, messages);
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
