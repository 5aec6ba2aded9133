// Every output. A new format for `convert` is one file here and one row in formats.c.
#pragma once

#include "libfmt/profile/outline.h"
#include "libfmt/profile/ranking.h"
#include "libfmt/text/table.h"

enum gated_figure { GATE_SELF, GATE_TOTAL, GATE_CALLS, GATED_FIGURES };
extern const char *const gated_figure_names[GATED_FIGURES];

struct gate {
    enum gated_figure figure;
    double percent;
};

struct output_options {
    struct screen screen;
    enum name_style names;
    size_t max_lines; // 0 for all
    struct ranking_options ranking;
    struct outline_options outline;
    uint64_t budget;
    uint64_t min_duration_ns;
    size_t tail;
    enum gated_figure diff_order;
    ARRAY(struct gate) gates;
};

// Returns false after leaving an error in the report's messages. The caller checks the stream.
typedef bool writer(struct report *report, const struct output_options *options);

writer write_top, write_tree, write_replay, write_info;
writer write_callgrind, write_json, write_csv, write_folded, write_flamegraph, write_chrome,
    write_perfetto;

// Sets `*tripped` if a figure grew by more than a gate allows.
bool write_diff(struct report *before, struct report *after, const struct output_options *options,
                bool *tripped);

struct format {
    const char *name, *help;
    writer *write;
    enum name_style names;  // by default
    const char *file_names; // globs, separated by spaces, that can mean only this format
    bool is_binary, is_timeline;
};

extern const struct format formats[];
extern const size_t known_formats;

// Returns NULL if the name does not settle it.
const struct format *format_for_file(const char *path);
