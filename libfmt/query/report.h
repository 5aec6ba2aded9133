// The older form of a trace, for cli/args/candidates.c.
#pragma once

#include "libfmt/query/options.h"

struct report {
    struct dump dump;
    struct symbols *symbols;
};

static inline bool report_open(struct report *report, const char *const *paths, size_t path_count,
                               const struct report_options *options, struct messages *messages) {
    report->symbols = NULL;
    return dump_open(&report->dump, paths, path_count, messages) &&
           (report->symbols = symbols_new(&report->dump, &options->symbols, messages));
}

static inline void report_close(struct report *report) {
    symbols_free(report->symbols);
    dump_close(&report->dump);
}
