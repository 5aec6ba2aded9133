// What the user asks of a trace, as the command line gives it.
#pragma once

#include "libfmt/symbols/symbols.h"

// What an end of --time is counted from.
enum time_base {
    TIME_FROM_START,
    TIME_BEFORE_END,
    TIME_OF_DAY,      // since local midnight
    TIME_SINCE_EPOCH, // a date and a time
};

// Starts zeroed. Patterns are globs.
struct filter_options {
    text_array focus, exclude, drop, hide, hide_files, hide_modules;
    text_array threads; // ids or names
    index_array pids;
    bool keeps_callers; // --focus only marks its functions, for a report on who calls them
    bool on_cpu;
    bool has_window;
    uint64_t from_ns, to_ns; // an open end is UINT64_MAX from the start
    enum time_base from_base, to_base;
};

struct report_options {
    struct filter_options filter;
    struct symbol_options symbols;
    bool raw_times;
};
