// One line for each path with self time: its names, then the nanoseconds.
#include <inttypes.h>

#include "libfmt/writers/writers.h"

// Each line repeats its whole path, so the size is the square of the depth.
enum { MAX_LEVELS = 1024 };
#define DEEPER "[deeper]"

struct printer {
    FILE *out;
    const struct rows *rows;
    ARRAY(char) path;
    size_t ends[MAX_LEVELS + 3]; // of the path at each depth, with its semicolon
    uint64_t *deep_ns;           // for each row, its self time beneath the last level
    index_array deep_rows;       // those that have any
};

// Semicolons part the names, and flamegraph.pl takes a number that ends one for a second count.
static void disarm(char *name, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (name[i] == ';')
            name[i] = ':';
    while (length && strchr("0123456789. ", name[length - 1]))
        if (name[--length] == ' ')
            name[length] = '_';
}

static void set_name(struct printer *printer, size_t depth, const char *name) {
    size_t start = printer->ends[depth - 1], length = strlen(name);
    ARRAY_RESERVE(printer->path, start + length + 1);
    disarm(memcpy(printer->path.items + start, name, length), length);
    printer->path.items[start + length] = ';';
    printer->ends[depth] = start + length + 1;
}

static void put_line(struct printer *printer, size_t depth, uint32_t row, uint64_t self_ns) {
    set_name(printer, depth, printer->rows->list.items[row].label);
    if (self_ns) {
        fwrite(printer->path.items, 1, printer->ends[depth] - 1, printer->out);
        fprintf(printer->out, " %" PRIu64 "\n", self_ns);
    }
}

// What lies beneath the last level loses its callers, but each function keeps its self time.
static void put_deep_rows(struct printer *printer) {
    ARRAY_EACH(row, printer->deep_rows) {
        set_name(printer, MAX_LEVELS + 1, DEEPER);
        put_line(printer, MAX_LEVELS + 2, *row, printer->deep_ns[*row]);
        printer->deep_ns[*row] = 0;
    }
    printer->deep_rows.count = 0;
}

static void write_folded(const struct profile *profile, const struct output_options *options) {
    FILE *out = options->screen.out;
    const struct rows *rows = profile->rows;
    const struct call_tree *tree = &profile->tree;
    AUTO_FREE uint64_t *deep_ns = allocate_zeroed(rows->list.count, sizeof *deep_ns);
    struct printer printer = {.out = out, .rows = rows, .deep_ns = deep_ns};
    size_t depth = 0, deepest = 0;
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true, &depth)) && !ferror(out);) {
        const struct call_node *node = &tree->nodes.items[id];
        deepest = MAXIMUM(deepest, depth);
        if (depth <= MAX_LEVELS) {
            put_deep_rows(&printer);
            put_line(&printer, depth, node->row, node->self_ns);
        } else if (node->self_ns) {
            if (!deep_ns[node->row])
                ARRAY_PUSH(printer.deep_rows, node->row);
            deep_ns[node->row] += node->self_ns;
        }
    }
    put_deep_rows(&printer);
    if (deepest > MAX_LEVELS)
        warn_user(options->messages,
                  "stacks are up to %zu deep; below %d, " DEEPER " stands for the callers", deepest,
                  MAX_LEVELS);
    free(printer.path.items);
    free(printer.deep_rows.items);
}

const struct writer folded_writer = {.of_profile = write_folded};
