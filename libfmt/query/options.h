// What the user asks of a trace, as the command line gives it.
#pragma once

#include "libfmt/query/moment.h"
#include "libfmt/symbols/symbols.h"

// Starts zeroed. Patterns are globs.
struct filter_options {
    text_array focus, exclude, drop, hide, hide_files, hide_modules;
    text_array threads; // ids or names
    index_array pids;
    bool keeps_callers; // --focus only marks its functions, for a report on who calls them
    bool on_cpu;
    bool has_window;
    struct period period;
};

struct report_options {
    struct filter_options filter;
    struct symbol_options symbols;
    bool raw_times;
};
