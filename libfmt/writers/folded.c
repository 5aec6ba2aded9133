// One line for each path with self time: its names, then the nanoseconds.
#include <inttypes.h>

#include "libfmt/writers/writers.h"

// Semicolons part the names, and flamegraph.pl takes a number that ends one for a second count.
static void disarm(char *name, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (name[i] == ';')
            name[i] = ':';
    while (length && strchr("0123456789. ", name[length - 1]))
        if (name[--length] == ' ')
            name[length] = '_';
}

static void put_paths(FILE *out, const struct rows *rows, const struct call_tree *tree) {
    ARRAY(char) path = {0};
    ARRAY(size_t) ends = {0}; // of the path at each depth
    ARRAY_PUSH(ends, 0);
    size_t depth = 0;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, true, &depth)) && !ferror(out);) {
        const char *label = rows->list.items[tree->nodes.items[node].row].label;
        size_t start = ends.items[depth - 1], length = strlen(label);
        ARRAY_RESERVE(path, start + length + 1);
        disarm(memcpy(path.items + start, label, length), length);
        path.items[start + length] = ';';
        ends.count = depth;
        ARRAY_PUSH(ends, start + length + 1);
        if (tree->nodes.items[node].self_ns) {
            fwrite(path.items, 1, start + length, out);
            fprintf(out, " %" PRIu64 "\n", tree->nodes.items[node].self_ns);
        }
    }
    free(path.items);
    free(ends.items);
}

bool write_folded(struct report *report, const struct output_options *options) {
    const struct rows *rows = report_rows(report, options->names);
    struct profile profile;
    bool built = profile_build(&profile, report, rows, false);
    if (built)
        put_paths(options->screen.out, rows, &profile.tree);
    profile_free(&profile);
    return built;
}
