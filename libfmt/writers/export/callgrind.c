// kcachegrind and callgrind_annotate both take a function's inclusive cost from its incoming calls.
#include <inttypes.h>

#include "libfmt/query/sampled.h"
#include "libfmt/text/text.h"
#include "libfmt/writers/writers.h"

struct edge {
    uint32_t caller, callee; // rows
    uint64_t calls, ns, calls_beneath;
};

typedef ARRAY(struct edge) edge_array;

struct position {
    const char *module, *file, *name;
    uint32_t line;
};

struct printer {
    FILE *out;
    const struct trace *trace;
    const struct rows *rows;
    struct intern_table modules, files, functions;
};

// A call to a function that is already running costs 0, or recursion would be counted again.
static void collect_edges(edge_array *edges, const struct call_tree *tree) {
    AUTO_FREE uint64_t *calls_beneath = allocate_zeroed(tree->nodes.count, sizeof *calls_beneath);
    struct index_map indices = {0};
    for (size_t i = tree->nodes.count; --i;) {
        const struct call_node *node = &tree->nodes.items[i];
        calls_beneath[i] += is_wait(node->row) ? 0 : node->calls;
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

static void put_compressed(FILE *out, const char *key, struct intern_table *known,
                           const char *text) {
    size_t count = known->entries.count;
    uint32_t index = intern_text_index(known, text);
    fprintf(out, "%s=(%u)", key, index + 1);
    if (index == count) {
        AUTO_FREE char *clean = text_clean(text);
        fprintf(out, clean[strspn(clean, " ")] ? " %s" : " \"%s\"", clean);
    }
    putc('\n', out);
}

static struct position position_of(const struct printer *printer, uint32_t index) {
    const struct row *row = &printer->rows->list.items[index];
    struct place place = symbols_place(printer->trace->symbols, row->function);
    return (struct position){symbols_module(printer->trace->symbols, row->function) ?: "???",
                             place.file ?: "???", index ? row->label : "[root]", place.line};
}

static void put_caller(struct printer *printer, const struct position *caller,
                       const struct row_figures *figures) {
    putc('\n', printer->out);
    put_compressed(printer->out, "ob", &printer->modules, caller->module);
    put_compressed(printer->out, "fl", &printer->files, caller->file);
    put_compressed(printer->out, "fn", &printer->functions, caller->name);
    fprintf(printer->out, "%u %" PRIu64 " %" PRIu64 "\n", caller->line, figures->self_ns,
            is_wait(figures->row) ? 0 : figures->calls);
}

static void put_edge(struct printer *printer, const struct position *caller,
                     const struct edge *edge) {
    struct position callee = position_of(printer, edge->callee);
    if (strcmp(callee.module, caller->module) != 0)
        put_compressed(printer->out, "cob", &printer->modules, callee.module);
    // callgrind_annotate strips its working folder from fl= but not from cfi=, and then takes the
    // callee for another function. So the file is named only where it must be.
    if (strcmp(callee.file, caller->file) != 0)
        put_compressed(printer->out, "cfi", &printer->files, callee.file);
    put_compressed(printer->out, "cfn", &printer->functions, callee.name);
    // A sampled function has no count, nor has a call that began before recording. But calls=0
    // would
    // give its cost to the caller.
    fprintf(printer->out, "calls=%" PRIu64 " %u\n%u %" PRIu64 " %" PRIu64 "\n", edge->calls ?: 1,
            callee.line, caller->line, edge->ns, edge->calls_beneath);
}

static void put_header(FILE *out, const struct profile *profile) {
    const struct trace *trace = profile->trace;
    // kcachegrind reads 2,047 bytes to detect the format, and cannot seek back in a pipe.
    fputs("# callgrind format\n", out);
    for (int line = 0; line < 32; line++)
        fputs("###############################################################\n", out);
    AUTO_FREE char *command = trace_command(trace);
    const struct thread *first =
        profile->selection->thread_count ? selected_thread(trace, profile->selection, 0) : NULL;
    fprintf(out, "version: 1\ncreator: fprof\npid: %u\ncmd: %s\n",
            first ? trace->dump.processes.items[first->process].pid : 0, command);
    if (first && profile->selection->thread_count == 1 && trace->dump.threads.count > 1)
        fprintf(out, "thread: %u\n", first->tid);
    fputs("positions: line\n"
          "event: ns : Wall time (ns)\n"
          "event: Calls : Function calls\n"
          "events: ns Calls\n",
          out);
    fprintf(out, "summary: %" PRIu64 " %" PRIu64 "\n", profile->total_ns, profile->calls);
}

static int by_caller(const void *first, const void *second) {
    const struct edge *a = first, *b = second;
    return COMPARE(a->caller, b->caller) ?: COMPARE(a->callee, b->callee);
}

static int by_row(const void *a, const void *b) {
    return COMPARE(((const struct row_figures *)a)->row, ((const struct row_figures *)b)->row);
}

static void put_functions(struct printer *printer, const struct profile *profile) {
    edge_array edges = {0};
    collect_edges(&edges, &profile->tree);
    ARRAY_SORT(edges, by_caller);
    ARRAY(struct row_figures) callers = {0};
    ARRAY_PUSH(callers, (struct row_figures){.row = FUNCTION_ROOT});
    ARRAY_EACH(figures, profile->figures)
        ARRAY_PUSH(callers, *figures);
    ARRAY_SORT(callers, by_row);
    size_t next = 0;
    ARRAY_EACH(figures, callers) {
        struct position caller = position_of(printer, figures->row);
        put_caller(printer, &caller, figures);
        for (; next < edges.count && edges.items[next].caller == figures->row; next++)
            put_edge(printer, &caller, &edges.items[next]);
    }
    free(callers.items);
    free(edges.items);
}

static void write_callgrind(const struct profile *profile, const struct output_options *options) {
    struct printer printer = {
        .out = options->screen.out, .trace = profile->trace, .rows = profile->rows};
    put_header(printer.out, profile);
    put_functions(&printer, profile);
    fprintf(printer.out, "\ntotals: %" PRIu64 " %" PRIu64 "\n", profile->total_ns, profile->calls);
    intern_table_free(&printer.modules);
    intern_table_free(&printer.files);
    intern_table_free(&printer.functions);
}

const struct writer callgrind_writer = {.of_profile = write_callgrind};
