// One self-contained SVG. It is complete without its script, which adds zoom and search.
#include <inttypes.h>

#include "libfmt/query/sampled.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/writers.h"

enum {
    WIDTH = 1200,
    MARGIN = 10,
    HEADER = 58,
    ROW_HEIGHT = 17,
    CHARACTER_WIDTH = 7,
    TEXT_INSET = 3,
    LEAST_LABEL = 3, // characters
    MAX_LEVELS = 256,
    SMALLEST_PART = 10000, // of the total
};

extern const char flamegraph_script[];
__asm__(".pushsection .rodata\nflamegraph_script: .incbin \"" FLAMEGRAPH_SCRIPT
        "\"\n.byte 0\n.popsection");

struct box {
    uint32_t node;
    size_t depth;
    uint64_t start_ns;
};

typedef ARRAY(struct box) box_array;

// Returns the number of levels, and counts the branches that are too small or too deep.
static size_t lay_out(box_array *boxes, const struct call_tree *tree, size_t *left_out) {
    const struct call_node *nodes = tree->nodes.items;
    uint64_t next_start_ns[MAX_LEVELS + 2] = {0};
    size_t depth = 0, levels = 1;
    ARRAY_PUSH(*boxes, (struct box){0});
    bool is_drawn = true;
    for (uint32_t node = 0; (node = call_tree_next(tree, node, is_drawn, &depth));) {
        is_drawn = depth < MAX_LEVELS && nodes[node].total_ns > nodes[0].total_ns / SMALLEST_PART;
        *left_out += !is_drawn;
        if (is_drawn) {
            ARRAY_PUSH(*boxes, (struct box){node, depth, next_start_ns[depth]});
            levels = MAXIMUM(levels, depth + 1);
        }
        next_start_ns[depth + 1] = next_start_ns[depth];
        next_start_ns[depth] += nodes[node].total_ns;
    }
    return levels;
}

// A name loses its scopes first, and then its end. The script does the same.
static void put_label(FILE *out, const char *name, double width) {
    size_t room = width > 2 * TEXT_INSET ? (size_t)(width - 2 * TEXT_INSET) / CHARACTER_WIDTH : 0;
    if (room < LEAST_LABEL)
        return;
    const char *own = name;
    for (const char *scope; (scope = strstr(own, "::"));)
        own = scope + strlen("::");
    AUTO_FREE char *cut = NULL;
    size_t size;
    FILE *text = checked(open_memstream(&cut, &size));
    if (text_width(own) < room)
        text_put_end(text, name, room);
    else
        text_put_start(text, own, room);
    fclose(text);
    text_put_xml(out, cut);
}

// Calls are warm and spans are cool, and a name always has the same shade.
static struct short_text color_of(const char *name, bool is_span) {
    uint32_t hash = (uint32_t)hash_of(name, strlen(name));
    uint32_t red = (is_span ? 120 : 230) + hash % 26, green = 140 + (hash >> 8) % 80;
    uint32_t blue = (is_span ? 200 : 60) + (hash >> 16) % 50;
    return format_short("#%02x%02x%02x", red, green, blue);
}

static void put_tooltip(FILE *out, const struct profile *profile, uint32_t id, const char *label) {
    const struct call_node *node = &profile->tree.nodes.items[id];
    fputs("<title>", out);
    text_put_xml(out, label);
    fprintf(
        out, ": %s (%s), self %s, %s</title>",
        format_estimate(node->total_ns, node->estimates & ESTIMATED_TOTAL).text,
        format_percent(node->total_ns, profile->total_ns).text,
        format_estimate(node->self_ns, id && node->estimates & ESTIMATED_SELF).text,
        has_count(node->calls, node->estimates)
            ? format_count(id ? node->calls : profile->calls, is_wait(node->row) ? "wait" : "call")
                  .text
            : "sampled");
}

static void put_box(FILE *out, const struct box *box, const struct profile *profile,
                    const struct row *row, bool is_span, size_t levels) {
    uint64_t ns = profile->tree.nodes.items[box->node].total_ns;
    const char *name = box->node ? row->name : "all";
    double scale = (WIDTH - 2 * MARGIN) / (double)(profile->total_ns ?: 1);
    double x = MARGIN + (double)box->start_ns * scale, width = (double)ns * scale;
    size_t y = HEADER + (levels - 1 - box->depth) * ROW_HEIGHT;
    fprintf(out, "<g class='box' data-start='%" PRIu64 "' data-ns='%" PRIu64 "'", box->start_ns,
            ns);
    fprintf(out, " data-depth='%zu' data-name='", box->depth);
    text_put_xml(out, name);
    fputs("'>", out);
    put_tooltip(out, profile, box->node, box->node ? row->label : name);
    fprintf(out, "<rect x='%.2f' y='%zu' width='%.2f' height='%d' fill='%s'/>", x, y, width,
            ROW_HEIGHT - 1, color_of(name, is_span).text);
    fprintf(out, "<text x='%.2f' y='%zu'>", x + TEXT_INSET, y + ROW_HEIGHT - 5);
    put_label(out, name, width);
    fputs("</text></g>\n", out);
}

static void put_header(FILE *out, const struct trace *trace, size_t levels, size_t left_out) {
    size_t height = HEADER + levels * ROW_HEIGHT + MARGIN;
    fprintf(out,
            "<?xml version='1.0' encoding='UTF-8'?>\n"
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu' "
            "font-family='monospace' font-size='11.5' data-character-width='%d' "
            "data-text-inset='%d' data-least-label='%d'>\n",
            WIDTH, height, WIDTH, height, CHARACTER_WIDTH, TEXT_INSET, LEAST_LABEL);
    fputs("<style>.box{cursor:pointer}.box:hover rect{stroke:#000}.box text{pointer-events:none}"
          ".match rect{fill:#e070e0}.outer{opacity:.5}</style>\n",
          out);
    fprintf(out, "<rect id='background' width='%d' height='%zu' fill='#fff'/>\n", WIDTH, height);

    AUTO_FREE char *command = trace_command(trace);
    fprintf(out, "<text x='%d' y='24' font-size='16'>", MARGIN);
    put_label(out, command, 0.5 * WIDTH);
    fprintf(out, "</text>\n<text x='%d' y='44' fill='#555'>Click to zoom, Esc to go back.", MARGIN);
    if (left_out)
        fprintf(out, " Branches under 0.01%% or over %d deep are not drawn: %zu.", MAX_LEVELS,
                left_out);
    fputs("</text>\n", out);

    fprintf(out, "<text id='matched' x='%d' y='48' text-anchor='end'></text>\n", WIDTH - MARGIN);
    fprintf(out,
            "<foreignObject x='%d' y='8' width='250' height='26'>"
            "<input xmlns='http://www.w3.org/1999/xhtml' id='search' placeholder='Search' "
            "style='width:240px'/></foreignObject>\n",
            WIDTH - MARGIN - 250);
}

static void write_flamegraph(const struct profile *profile, const struct output_options *options) {
    FILE *out = options->screen.out;
    box_array boxes = {0};
    size_t left_out = 0, levels = lay_out(&boxes, &profile->tree, &left_out);
    put_header(out, profile->trace, levels, left_out);
    ARRAY_EACH(box, boxes) {
        const struct row *row =
            &profile->rows->list.items[profile->tree.nodes.items[box->node].row];
        put_box(out, box, profile, row,
                profile->trace->dump.functions.items[row->function].kind == FUNCTION_SPAN, levels);
    }
    fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
    free(boxes.items);
}

const struct writer flamegraph_writer = {.of_profile = write_flamegraph};
