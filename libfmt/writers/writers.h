// Every output. A new format for `convert` is a file in export/, its writer's declaration here, and
// a row in export/formats.c.
#pragma once

#include "libfmt/profile/gate.h"
#include "libfmt/profile/outline.h"
#include "libfmt/profile/ranking.h"
#include "libfmt/query/options.h"
#include "libfmt/text/table.h"
#include "libfmt/timeline/timeline.h"

struct output_options {
    struct screen screen;
    struct messages *messages; // for warnings; writer_run sets it
    enum name_style names;
    size_t max_lines; // 0 for all
    struct ranking_options ranking;
    struct outline_options outline;
    uint64_t budget;
    uint64_t min_duration_ns;
    size_t tail;
    enum gated_figure diff_order;
    gate_array gates;
};

// A writer has one of the three functions. The caller checks the stream for errors.
struct writer {
    void (*of_profile)(const struct profile *, const struct output_options *);
    void (*of_ranking)(const struct ranking *, const struct output_options *);
    void (*of_timeline)(const struct timeline *, const struct output_options *);
    bool needs_full_names; // whatever the options say
    bool compares_ranks;   // given several dumps, its ranking shows how the processes differ
};

// Builds what the writer takes, and calls it. Returns false after leaving an error in the log.
bool writer_run(const struct writer *writer, const struct trace *trace,
                const struct selection *selection, const struct output_options *options,
                struct read_log *log);

extern const struct writer top_writer, tree_writer, replay_writer, stacks_writer, info_writer;
extern const struct writer callgrind_writer, json_writer, csv_writer, folded_writer,
    flamegraph_writer, pprof_writer, chrome_writer, perfetto_writer;

struct format {
    const char *name, *help;
    const struct writer *writer;
    enum name_style names;  // by default
    const char *file_names; // globs, separated by spaces, that can mean only this format
    bool is_binary, is_timeline;
};

extern const struct format formats[];
extern const size_t known_formats;

// Returns NULL if the name does not settle it.
const struct format *format_for_file(const char *path);
