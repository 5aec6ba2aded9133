// A command of fprof, and what the user asked of it.
#pragma once

#include "libfmt/writers/writers.h"
#include "libraw/config/settings.h"

enum exit_status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_GATE_TRIPPED };

// One bit for each command, so that an option can say which ones take it.
enum command_bit {
    FOR_RECORD = 1 << 0,
    FOR_TOP = 1 << 1,
    FOR_TREE = 1 << 2,
    FOR_REPLAY = 1 << 3,
    FOR_DIFF = 1 << 4,
    FOR_INFO = 1 << 5,
    FOR_CONVERT = 1 << 6,
    FOR_VIEW = 1 << 7,
    FOR_SYMBOLIZE = 1 << 8,
    FOR_FLAGS = 1 << 9,
    FOR_CTL = 1 << 10,
    FOR_STACKS = 1 << 11,
    FOR_SLOWEST = 1 << 12,
    FOR_BROWSE = 1 << 13,

    // Their first operand is a program, and all words after it are its own.
    FOR_PROGRAMS = FOR_RECORD | FOR_FLAGS,
};

// Asks for a snapshot when a call or span that matches has lasted longer than this.
struct snapshot_rule {
    char *pattern;
    uint64_t longer_than_ns;
};

struct record_options {
    bool is_sampled, skips_names, takes_cpu, waits_for_all;
    uint64_t tick_ns;            // 0 if not given
    double max_overhead_percent; // 0 if not given
    text_array skip, keep;       // patterns
    ARRAY(struct snapshot_rule) snapshot_rules;
    size_t max_snapshots;
    const char *setting_texts[SETTING_COUNT]; // as the options gave them, or NULL
    struct settings settings; // of the options; variables_merge adds those of the environment
};

struct diff_options {
    bool has_versus;
    size_t old_count; // the operands before --versus
    double ignored_percent;
};

struct request {
    const struct command *command;
    text_array operands; // dumps, or the program and its arguments
    const char *output_path;
    const struct format *format;
    bool per_thread, wants_help;
    bool has_names, has_ranking, has_timeline_limits; // rather than the defaults
    struct record_options record;
    struct diff_options diff;
    struct report_options report;
    struct output_options output;
    struct messages messages;
};

struct command {
    const char *name;
    enum command_bit bit;
    const char *operands, *summary, *example;
    // Returns the exit status. The caller prints the request's messages.
    int (*run)(struct request *request);
};

extern const struct command record_command, top_command, tree_command, replay_command, diff_command,
    info_command, convert_command, view_command, symbolize_command, flags_command, ctl_command,
    stacks_command, slowest_command, browse_command;

// Ends with NULL.
typedef const struct command *const command_list[];

#define USAGE_ERROR(request, ...) (fail(&(request)->messages, __VA_ARGS__), STATUS_USAGE)
