#include "cli/args/options.h"

#include <sys/stat.h>

#include "cli/args/values.h"
#include "libraw/config/settings.h"

enum { LEAST_TICK_NS = 10000, GREATEST_TICK_NS = 1000000000 };

#define DEFINE_CHOICES(function, ...)                                       \
    static struct choice function(size_t index) {                           \
        static const struct choice choices[] = {__VA_ARGS__, {NULL, NULL}}; \
        return choices[index];                                              \
    }

DEFINE_CHOICES(clocks, {"precise", "read the clock in every hook"},
               {"sampled", "cheaper; short calls are right on average"})
DEFINE_CHOICES(signals, {"USR1", ""}, {"USR2", ""}, {"HUP", ""}, {"QUIT", ""}, {"URG", ""},
               {"WINCH", ""}, {"PROF", ""}, {"PWR", ""}, {"RTMIN", ""})
DEFINE_CHOICES(
    name_styles, [NAMES_SHORT] = {"short", "no parameters or template arguments"},
    [NAMES_FULL] = {"full", "fully demangled"}, [NAMES_RAW] = {"raw", "as the linker has them"})
DEFINE_CHOICES(
    groupings, [BY_FUNCTIONS] = {"function", ""}, [BY_FILES] = {"file", ""},
    [BY_MODULES] = {"module", ""}, [BY_THREADS] = {"thread", ""}, [BY_PROCESSES] = {"process", ""})

struct choice column_choice(size_t index) {
    return index < COLUMNS ? (struct choice){column_specs[index].name, column_specs[index].help}
                           : (struct choice){0};
}

static struct choice change_choice(size_t index) {
    return (struct choice){index < GATED_FIGURES ? gated_figure_names[index] : NULL, ""};
}

struct choice format_choice(size_t index) {
    return index < known_formats ? (struct choice){formats[index].name, formats[index].help}
                                 : (struct choice){0};
}

// Defines what an option does: an expression of `request` and `value` that tells whether it could.
#define TAKE(function, ...)                                             \
    static bool function(struct request *request, struct value value) { \
        (void)value;                                                    \
        return __VA_ARGS__;                                             \
    }
#define TAKE_FLAG(function, flag) TAKE(function, request->flag = true)
#define TAKE_TEXT(function, array) TAKE(function, ARRAY_PUSH(request->array, value.text), true)
#define TAKE_CHOICE(function, statement)                                \
    static bool function(struct request *request, struct value value) { \
        size_t index;                                                   \
        if (!value_choice(value, &index))                               \
            return false;                                               \
        statement;                                                      \
        return true;                                                    \
    }

TAKE_FLAG(take_help, wants_help)
TAKE_FLAG(take_cpu, record.takes_cpu)
TAKE_FLAG(take_wait_all, record.waits_for_all)
TAKE_FLAG(take_no_names, record.skips_names)
TAKE_FLAG(take_per_thread, per_thread)
TAKE_FLAG(take_callers, output.outline.callers)
TAKE_FLAG(take_on_cpu, report.filter.on_cpu)
TAKE_FLAG(take_raw_times, report.raw_times)

TAKE_TEXT(take_skip, record.skip)
TAKE_TEXT(take_keep, record.keep)
TAKE_TEXT(take_focus, report.filter.focus)
TAKE_TEXT(take_exclude, report.filter.exclude)
TAKE_TEXT(take_drop, report.filter.drop)
TAKE_TEXT(take_hide, report.filter.hide)
TAKE_TEXT(take_hide_file, report.filter.hide_files)
TAKE_TEXT(take_hide_module, report.filter.hide_modules)
TAKE_TEXT(take_thread, report.filter.threads)

TAKE_CHOICE(take_clock, request->record.is_sampled = index)
TAKE_CHOICE(take_format, request->format = &formats[index])
TAKE_CHOICE(take_names, request->has_names = true; request->output.names = (enum name_style)index)
TAKE_CHOICE(take_sort, request->has_ranking = true;
            request->output.ranking.sort = (enum column)index)
TAKE_CHOICE(take_grouping, request->has_ranking = true;
            request->output.ranking.grouping = (enum grouping)index)
TAKE_CHOICE(take_change, request->output.diff_order = (enum gated_figure)index)

TAKE(take_output, *(request->output_path = value.text) || value_refuse(value, "the name of a file"))
TAKE(take_max_overhead, value_overhead(value, &request->record.max_overhead_percent))
TAKE(take_max_snapshots, value_count(value, 1, &request->record.max_snapshots))
TAKE(take_lines, value_count(value, 0, &request->output.max_lines))
TAKE(take_depth, value_count(value, 1, &request->output.outline.max_depth))
TAKE(take_tail, value_count(value, 1, &request->output.tail))
TAKE(take_min_percent, value_percent(value, &request->output.outline.min_percent))
TAKE(take_ignore_below, value_percent(value, &request->diff.ignored_percent))
TAKE(take_window, value_window(value, &request->report.filter))
TAKE(take_columns, request->has_ranking = value_columns(value, &request->output.ranking))
TAKE(take_budget, request->has_timeline_limits = value_size(value, &request->output.budget))
TAKE(take_min_duration,
     request->has_timeline_limits = value_duration(value, &request->output.min_duration_ns))

static bool take_tick(struct request *request, struct value value) {
    uint64_t *ns = &request->record.tick_ns;
    return value_duration(value, ns) && ((*ns >= LEAST_TICK_NS && *ns <= GREATEST_TICK_NS) ||
                                         value_refuse(value, "a duration from 10us to 1s"));
}

// For the options that have a variable too. A flag stands for the value 1.
static bool take_setting(struct request *request, struct value value) {
    struct record_options *record = &request->record;
    enum setting_id id = 0;
    while (strcmp(setting_specs[id].option ?: "", value.option->name) != 0)
        id++;
    record->setting_texts[id] = value.text ?: "1";
    return setting_specs[id].parse(record->setting_texts[id], &record->settings) ||
           value_refuse(value, setting_specs[id].wanted);
}

static bool take_snapshot_rule(struct request *request, struct value value) {
    ARRAY_PUSH(request->record.snapshot_rules, (struct snapshot_rule){0});
    return value_snapshot_rule(value, &ARRAY_LAST(request->record.snapshot_rules));
}

static bool take_versus(struct request *request, struct value value) {
    if (request->diff.has_versus)
        return fail(value.messages, "--versus may be given only once");
    request->diff.old_count = request->operands.count;
    return request->diff.has_versus = true;
}

static bool take_gate(struct request *request, struct value value) {
    ARRAY_PUSH(request->output.gates, (struct gate){0});
    return value_gate(value, &ARRAY_LAST(request->output.gates));
}

static bool take_pid(struct request *request, struct value value) {
    size_t pid;
    bool is_valid = value_count(value, 1, &pid);
    ARRAY_PUSH(request->report.filter.pids, (uint32_t)pid);
    return is_valid;
}

static bool is_directory(struct value value) {
    struct stat status;
    return (stat(value.text, &status) == 0 && S_ISDIR(status.st_mode)) ||
           value_refuse(value, "a directory that exists");
}

TAKE(take_sysroot, request->report.symbols.paths.sysroot = value.text, is_directory(value))
TAKE(take_debug_dir, ARRAY_PUSH(request->report.symbols.paths.debug_dirs, value.text),
     is_directory(value))

static bool take_source_map(struct request *request, struct value value) {
    ARRAY_PUSH(request->report.symbols.source_maps, value.text);
    return (strchr(value.text, '=') && *value.text != '=') ||
           value_refuse(value, "two paths, such as /build/app=/home/me/app");
}

enum {
    FOR_PROFILES = FOR_TOP | FOR_TREE | FOR_DIFF | FOR_CONVERT | FOR_VIEW | FOR_BROWSE,
    FOR_REPORTS = FOR_PROFILES | FOR_REPLAY | FOR_INFO | FOR_SLOWEST | FOR_STACKS,
    FOR_READERS = FOR_REPORTS | FOR_SYMBOLIZE,
};

// clang-format off
const struct option_spec option_specs[] = {
    {"output", 'o', "DUMP", "where to record (fprof.out); takes %p, %h and %q{VAR}",
     FOR_RECORD, take_output, .kind = VALUE_FILE},
    {"max-overhead", 0, "P%", "skip the most-called tiny functions, to cost about P%",
     FOR_RECORD, take_max_overhead},
    {"skip", 0, "PATTERN", "do not record these functions",
     FOR_RECORD, take_skip, .kind = VALUE_FUNCTION},
    {"keep", 0, "PATTERN", "never skip these functions",
     FOR_RECORD, take_keep, .kind = VALUE_FUNCTION},
    {"cpu", 0, NULL, "also show libraries, the kernel and waiting", FOR_RECORD, take_cpu},
    {"keep-last", 0, "LIMIT", "keep only the newest events: 500M, 30s or 30s,1G",
     FOR_RECORD, take_setting},
    {"snapshot-if", 0, "'F>50ms'", "save what is kept when a call of F takes longer",
     FOR_RECORD, take_snapshot_rule, .kind = VALUE_FUNCTION},
    {"max-snapshots", 0, "N", "save at most this many of those (10)",
     FOR_RECORD, take_max_snapshots},
    {"wait-all", 0, NULL, "wait for the last process of the run, as for a daemon",
     FOR_RECORD, take_wait_all},
    {"clock", 0, "CLOCK", "precise (the default), or sampled, which is cheaper",
     FOR_RECORD, take_clock, .choice = clocks},
    {"tick", 0, "DURATION", "the step of the sampled clock (200us)", FOR_RECORD, take_tick},
    {"paused", 0, NULL, "start with recording off", FOR_RECORD, take_setting},
    {"toggle-signal", 0, "SIGNAL", "turn recording on and off by a signal such as USR2",
     FOR_RECORD, take_setting, .choice = signals},
    {"max-size", 0, "SIZE", "stop recording when the dump reaches this size",
     FOR_RECORD, take_setting},
    {"no-names", 0, NULL, "do not add the functions' names to the dump", FOR_RECORD, take_no_names},

    {"output", 'o', "FILE", "where to save a snapshot (DUMP.snapshot-N)",
     FOR_CTL, take_output, .kind = VALUE_FILE},

    {"to", 0, "FORMAT", "the format, unless the name of the file tells it",
     FOR_CONVERT, take_format, .choice = format_choice},
    {"output", 'o', "FILE", "write here, not to standard output",
     FOR_CONVERT, take_output, .kind = VALUE_FILE},
    {"lines", 'n', "N", "show this many rows (20); 0 shows all", FOR_TOP | FOR_DIFF, take_lines},
    {"lines", 'n', "N", "list this many calls (20); 0 lists the most, 1000",
     FOR_SLOWEST, take_lines},
    {"sort", 0, "COLUMN", "sort the table by any column (self)",
     FOR_TOP | FOR_CONVERT, take_sort, .choice = column_choice},
    {"sort", 0, "FIGURE", "sort by the change in self (default), total or calls",
     FOR_DIFF, take_change, .choice = change_choice},
    {"columns", 0, "LIST", "the table's columns: calls,max or +p99,when or all",
     FOR_TOP | FOR_CONVERT, take_columns, .kind = VALUE_LIST, .choice = column_choice},
    {"by", 0, "KIND", "rows of function, file, module, thread or process",
     FOR_TOP | FOR_CONVERT, take_grouping, .choice = groupings},
    {"depth", 0, "N", "show only this many levels", FOR_TREE, take_depth},
    {"min-percent", 0, "P", "fold the branches under this share; 0 shows all",
     FOR_TREE, take_min_percent},
    {"callers", 0, NULL, "bottom-up; with --focus, who calls that function", FOR_TREE, take_callers},
    {"tail", 0, "N", "each thread's last N calls, and its final stack", FOR_REPLAY, take_tail},
    {"versus", 0, NULL, "stands between several old and new runs", FOR_DIFF, take_versus},
    {"fail-if", 0, "'calls>5%'",
     "exit 3 if calls, self or total grew by more; add 'in PATTERN' or 'overall' to say where",
     FOR_DIFF, take_gate},
    {"ignore-below", 0, "P%", "ignore rows under this share on both sides",
     FOR_DIFF, take_ignore_below},
    {"per-thread", 0, NULL, "a report for each thread",
     FOR_TOP | FOR_TREE | FOR_REPLAY, take_per_thread},
    {"per-thread", 0, NULL, "a file for each thread: FILE-01, FILE-02 and so on",
     FOR_CONVERT, take_per_thread},
    {"budget", 0, "SIZE", "keep the longest calls that fit (80MB); 0 keeps all",
     FOR_CONVERT, take_budget},
    {"min-duration", 0, "DURATION", "leave shorter calls out of a timeline",
     FOR_CONVERT | FOR_REPLAY, take_min_duration},
    {"raw-times", 0, NULL, "do not subtract what recording took", FOR_PROFILES, take_raw_times},

    {"focus", 0, "PATTERN", "only these calls and what runs beneath them",
     FOR_REPORTS, take_focus, GROUP_FILTERS, VALUE_FUNCTION},
    {"exclude", 0, "PATTERN", "leave out these calls; their time is the caller's",
     FOR_REPORTS, take_exclude, GROUP_FILTERS, VALUE_FUNCTION},
    {"drop", 0, "PATTERN", "leave out these calls, and their time too",
     FOR_REPORTS, take_drop, GROUP_FILTERS, VALUE_FUNCTION},
    {"hide", 0, "PATTERN", "leave out these calls, but keep their callees",
     FOR_REPORTS, take_hide, GROUP_FILTERS, VALUE_FUNCTION},
    {"hide-file", 0, "PATTERN", "hide the functions of these source files",
     FOR_REPORTS, take_hide_file, GROUP_FILTERS, VALUE_SOURCE},
    {"hide-module", 0, "PATTERN", "hide the functions of these programs or libraries",
     FOR_REPORTS, take_hide_module, GROUP_FILTERS, VALUE_MODULE},
    {"thread", 0, "ID|NAME", "only these threads",
     FOR_REPORTS, take_thread, GROUP_FILTERS, VALUE_THREAD},
    {"pid", 0, "N", "only these processes", FOR_REPORTS, take_pid, GROUP_FILTERS, VALUE_PROCESS},
    {"time", 0, "FROM..TO", "only then: 10ms..1.5s, -5s.. or 14:03:07..14:03:09",
     FOR_REPORTS, take_window, GROUP_FILTERS},
    {"on-cpu", 0, NULL, "leave out waiting, in a run recorded with --cpu",
     FOR_REPORTS, take_on_cpu, GROUP_FILTERS},

    {"names", 0, "STYLE", "short, full or raw",
     FOR_REPORTS & ~FOR_INFO, take_names, GROUP_NAMES, .choice = name_styles},
    {"sysroot", 0, "DIR", "look for modules under this copy of the target's root",
     FOR_READERS, take_sysroot, GROUP_NAMES, VALUE_DIRECTORY},
    {"debug-dir", 0, "DIR", "look for modules and debug files here too",
     FOR_READERS, take_debug_dir, GROUP_NAMES, VALUE_DIRECTORY},
    {"source-map", 0, "OLD=NEW", "rewrite source paths that start with OLD",
     FOR_REPORTS, take_source_map, GROUP_NAMES},

    {"help", 'h', NULL, "show this help", FOR_READERS | FOR_RECORD | FOR_FLAGS | FOR_CTL, take_help},
    {0},
};
// clang-format on
