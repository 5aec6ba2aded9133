// One line for each path with self time: its names, then the nanoseconds.
#include <inttypes.h>

#include "libfmt/writers/export/paths.h"
#include "libfmt/writers/writers.h"

struct printer {
    FILE *out;
    const struct rows *rows;
    ARRAY(char) path;
    size_t ends[MAX_PATH_DEPTH + 1]; // of the path at each depth, with its semicolon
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

static bool put_line(void *context, const struct path_step *step) {
    struct printer *printer = context;
    set_name(printer, step->depth,
             step->row == DEEPER_ROW ? DEEPER_NAME : printer->rows->list.items[step->row].label);
    if (step->self_ns) {
        fwrite(printer->path.items, 1, printer->ends[step->depth] - 1, printer->out);
        fprintf(printer->out, " %" PRIu64 "\n", step->self_ns);
    }
    return !ferror(printer->out);
}

static void write_folded(const struct profile *profile, const struct output_options *options) {
    struct printer printer = {.out = options->screen.out, .rows = profile->rows};
    paths_walk(profile, put_line, &printer, options->messages);
    free(printer.path.items);
}

const struct writer folded_writer = {.of_profile = write_folded};
