// Scripts read this: a key may be added, but never removed or given another meaning.
#include <inttypes.h>

#include "libfmt/query/omissions.h"
#include "libfmt/text/text.h"
#include "libfmt/writers/writers.h"

// Leaves the object open.
static void put_identity(FILE *out, const struct trace *trace, uint32_t index, const char *name,
                         bool is_sampled) {
    static const char *const kinds[] = {"function", "span", "pseudo"};
    const struct function *function = &trace->dump.functions.items[index];
    struct place place = symbols_place(trace->symbols, index);
    fprintf(out, "{\"address\": \"0x%" PRIx64 "\", \"name\": %s, \"kind\": \"%s\", \"module\": ",
            function->address, name, is_sampled ? "sampled" : kinds[function->kind]);
    text_put_json(out, symbols_module(trace->symbols, index));
    fputs(", \"file\": ", out);
    text_put_json(out, place.file);
    if (place.line)
        fprintf(out, ", \"line\": %u", place.line);
    else
        fputs(", \"line\": null", out);
    if (function->kind == FUNCTION_SPAN) {
        fputs(", \"category\": ", out);
        text_put_json(out, function->category);
    }
}

// Lists the keys whose values rest on samples, if there are any.
static void put_estimates(FILE *out, uint8_t estimates) {
    if (estimates)
        fprintf(out, ", \"estimated\": [%s\"self_ns\"]",
                estimates & ESTIMATED_TOTAL ? "\"total_ns\", " : "");
}

static void put_function(FILE *out, const struct profile *profile, uint32_t index, const char *name,
                         const struct row_figures *figures) {
    put_identity(out, profile->trace, index, name,
                 profile->selection->is_estimated && profile->selection->is_estimated[index]);
    put_estimates(out, figures->estimates);
    if (profile->knows_cpu)
        fprintf(out, ", \"cpu_ns\": %" PRIu64, figures->cpu_ns);
    fprintf(out,
            ", \"calls\": %" PRIu64 ", \"total_ns\": %" PRIu64 ", \"self_ns\": %" PRIu64
            ", \"min_ns\": %" PRIu64 ", \"max_ns\": %" PRIu64 "}",
            figures->calls, figures->total_ns, figures->self_ns, figures->min_ns, figures->max_ns);
}

static void put_omissions(FILE *out, const struct trace *trace) {
    fprintf(out, "\"dropped_ns\": %" PRIu64 ", \"skipped\": [", trace->dump.dropped_ns);
    index_array skipped = omissions_skipped(trace);
    ARRAY_EACH(function, skipped) {
        AUTO_FREE char *name = text_json(symbols_names(trace->symbols, *function)->full);
        fputs(function == skipped.items ? "\n" : ",\n", out);
        put_identity(out, trace, *function, name, false);
        fprintf(out, ", \"reason\": \"%s\"}",
                trace->dump.functions.items[*function].skipped == SKIP_PATTERN ? "pattern"
                                                                               : "overhead");
    }
    fputs("],\n", out);
    free(skipped.items);
}

static void put_node(FILE *out, const struct profile *profile, uint32_t id, uint64_t address,
                     const char *name) {
    const struct call_node *nodes = profile->tree.nodes.items, *node = &nodes[id];
    fprintf(out, "{\"id\": %u, \"parent\": %u, \"function\": ", id, node->parent);
    if (id)
        fprintf(out, "%u", profile->figures_of[node->row]);
    else
        fputs("null", out);
    put_estimates(out, id ? node->estimates : 0);
    fprintf(out,
            ", \"address\": \"0x%" PRIx64 "\", \"name\": %s, \"calls\": %" PRIu64
            ", \"total_ns\": %" PRIu64 ", \"self_ns\": %" PRIu64 ", \"children\": [",
            address, name, node->calls, node->total_ns, node->self_ns);
    for (uint32_t child = node->first_child; child; child = nodes[child].next_sibling)
        fprintf(out, "%u%s", child, nodes[child].next_sibling ? ", " : "");
    fputs("]}", out);
}

static void write_json(const struct profile *profile, const struct output_options *options) {
    FILE *out = options->screen.out;
    const struct trace *trace = profile->trace;
    const struct rows *rows = profile->rows;
    const struct clock_summary *clock = &trace->dump.clock;
    fprintf(out,
            "{\"version\": 1, \"clock\": \"%s\", \"resolution_ns\": %u, \"subtracted_ns\": %" PRIu64
            ",\n",
            clock->tick_ns ? "sampled" : "precise",
            clock->tick_ns ?: MAXIMUM((clock->hook_cost >> COST_SHIFT) + 1, clock->step_ns),
            profile->subtracted_ns);
    put_omissions(out, trace);
    fputs("\"functions\": [", out);
    AUTO_FREE char **names = allocate_zeroed(profile->figures.count, sizeof *names);
    for (size_t i = 0; i < profile->figures.count; i++) {
        uint32_t function = rows->list.items[profile->figures.items[i].row].function;
        names[i] = text_json(symbols_names(trace->symbols, function)->full);
        fputs(i ? ",\n" : "\n", out);
        put_function(out, profile, function, names[i], &profile->figures.items[i]);
    }
    fputs("],\n\"tree\": [\n", out);
    put_node(out, profile, 0, 0, "\"root\"");
    for (uint32_t id = 1; id < profile->tree.nodes.count && !ferror(out); id++) {
        uint32_t row = profile->tree.nodes.items[id].row;
        fputs(",\n", out);
        put_node(out, profile, id,
                 trace->dump.functions.items[rows->list.items[row].function].address,
                 names[profile->figures_of[row]]);
    }
    fputs("]}\n", out);
    for (size_t i = 0; i < profile->figures.count; i++)
        free(names[i]);
}

const struct writer json_writer = {.of_profile = write_json, .needs_full_names = true};
