// kcachegrind and callgrind_annotate both take a function's inclusive cost from its incoming calls.
#include <inttypes.h>

#include "libfmt/text/text.h"
#include "libfmt/writers/writers.h"

struct edge {
    uint32_t caller, callee; // rows
    uint64_t calls, ns, calls_beneath;
};

typedef ARRAY(struct edge) edge_array;

struct printer {
    FILE *out;
    struct report *report;
    const struct rows *rows;
    struct intern_table modules, files, functions;
};

// A call to a function that is already running costs 0, or recursion would be counted again.
static void collect_edges(edge_array *edges, const struct call_tree *tree) {
    AUTO_FREE uint64_t *calls_beneath = allocate_zeroed(tree->nodes.count, sizeof *calls_beneath);
    struct index_map indices = {0};
    for (size_t i = tree->nodes.count; --i;) {
        const struct call_node *node = &tree->nodes.items[i];
        calls_beneath[i] += node->calls;
        calls_beneath[node->parent] += calls_beneath[i];
        uint32_t caller = tree->nodes.items[node->parent].row;
        uint32_t index = index_map_add(&indices, caller, node->row, (uint32_t)edges->count);
        if (index >= edges->count)
            ARRAY_PUSH(*edges, (struct edge){.caller = caller, .callee = node->row});
        edges->items[index].calls += node->calls;
        edges->items[index].ns += node->is_outermost ? node->total_ns : 0;
        edges->items[index].calls_beneath += node->is_outermost ? calls_beneath[i] : 0;
    }
    index_map_free(&indices);
}

static void put_compressed(FILE *out, const char *prefix, const char *key,
                           struct intern_table *known, const char *text) {
    size_t count = known->entries.count;
    uint32_t index = intern_text_index(known, text);
    fprintf(out, "%s%s=(%u)", prefix, key, index + 1);
    if (index == count) {
        AUTO_FREE char *clean = text_clean(text);
        fprintf(out, clean[strspn(clean, " ")] ? " %s" : " \"%s\"", clean);
    }
    putc('\n', out);
}

// Names the function, as a caller or a callee. Returns its line.
static uint32_t put_position(struct printer *printer, uint32_t row, bool is_callee) {
    uint32_t function = printer->rows->list.items[row].function;
    struct place place = symbols_place(printer->report->symbols, function);
    const char *prefix = is_callee ? "c" : "";
    put_compressed(printer->out, prefix, "ob", &printer->modules,
                   symbols_module(printer->report->symbols, function) ?: "???");
    put_compressed(printer->out, prefix, is_callee ? "fi" : "fl", &printer->files,
                   place.file ?: "???");
    put_compressed(printer->out, prefix, "fn", &printer->functions,
                   row ? printer->rows->list.items[row].label : "[root]");
    return place.line;
}

static void put_header(FILE *out, const struct report *report, const struct profile *profile) {
    // kcachegrind reads 2,047 bytes to detect the format, and cannot seek back in a pipe.
    fputs("# callgrind format\n", out);
    for (int line = 0; line < 32; line++)
        fputs("###############################################################\n", out);
    AUTO_FREE char *command = report_command(report);
    const struct thread *first = report->threads.count ? report_thread(report, 0) : NULL;
    fprintf(out, "version: 1\ncreator: fprof\npid: %u\ncmd: %s\n",
            first ? report->dump.processes.items[first->process].pid : 0, command);
    if (first && report->threads.count == 1 && report->dump.threads.count > 1)
        fprintf(out, "thread: %u\n", first->tid);
    fprintf(out,
            "positions: line\nevent: ns : Wall time (ns)\nevent: Calls : Function calls\nevents: "
            "ns Calls\n"
            "summary: %" PRIu64 " %" PRIu64 "\n",
            profile->total_ns, profile->calls);
}

static int by_caller(const void *first, const void *second) {
    const struct edge *a = first, *b = second;
    return COMPARE(a->caller, b->caller) ?: COMPARE(a->callee, b->callee);
}

static int by_row(const void *a, const void *b) {
    return COMPARE(((const struct row_figures *)a)->row, ((const struct row_figures *)b)->row);
}

static void put_functions(struct printer *printer, struct profile *profile) {
    edge_array edges = {0};
    collect_edges(&edges, &profile->tree);
    ARRAY_SORT(edges, by_caller);
    ARRAY_PUSH(profile->figures, (struct row_figures){.row = FUNCTION_ROOT});
    ARRAY_SORT(profile->figures, by_row);
    size_t next = 0;
    ARRAY_EACH(figures, profile->figures) {
        putc('\n', printer->out);
        uint32_t line = put_position(printer, figures->row, false);
        fprintf(printer->out, "%u %" PRIu64 " %" PRIu64 "\n", line, figures->self_ns,
                figures->calls);
        for (; next < edges.count && edges.items[next].caller == figures->row; next++) {
            const struct edge *edge = &edges.items[next];
            uint32_t callee_line = put_position(printer, edge->callee, true);
            // A call that began before recording counts as none, but calls=0 would give its cost to
            // the caller.
            fprintf(printer->out, "calls=%" PRIu64 " %u\n%u %" PRIu64 " %" PRIu64 "\n",
                    edge->calls ?: 1, callee_line, line, edge->ns, edge->calls_beneath);
        }
    }
    free(edges.items);
}

bool write_callgrind(struct report *report, const struct output_options *options) {
    struct printer printer = {
        .out = options->screen.out, .report = report, .rows = report_rows(report, options->names)};
    struct profile profile;
    bool built = profile_build(&profile, report, printer.rows, false);
    if (built) {
        put_header(printer.out, report, &profile);
        put_functions(&printer, &profile);
        fprintf(printer.out, "\ntotals: %" PRIu64 " %" PRIu64 "\n", profile.total_ns,
                profile.calls);
    }
    intern_table_free(&printer.modules);
    intern_table_free(&printer.files);
    intern_table_free(&printer.functions);
    profile_free(&profile);
    return built;
}
