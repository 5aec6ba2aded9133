#include <inttypes.h>

#include "libfmt/text/units.h"
#include "libfmt/writers/terminal/summary.h"

enum { FIGURE_TOTAL, FIGURE_PERCENT, FIGURE_SELF, FIGURE_CALLS, FIGURES };

struct printer {
    struct table table;
    const struct rows *rows;
    const outline *branches;
    bool has_estimates;
};

static void add_line(struct printer *printer, const struct branch *branch, const char *name,
                     const char *note) {
    table_add_figure(&printer->table,
                     format_estimate(branch->total_ns, branch->estimates & ESTIMATED_TOTAL).text);
    table_add_figure(&printer->table,
                     format_percent(branch->total_ns, printer->branches->items[0].total_ns).text);
    table_add_figure(&printer->table,
                     format_estimate(branch->self_ns, branch->estimates & ESTIMATED_SELF).text);
    table_add_figure(&printer->table, has_count(branch->calls, branch->estimates)
                                          ? format_short("%" PRIu64, branch->calls).text
                                          : "-");
    printer->has_estimates |= branch->estimates != 0;
    table_add_name(&printer->table, branch->depth - 1, name, note);
}

static struct short_text recursion_note(const struct branch *branch) {
    if (branch->partners)
        return format_short(" +%zu (cycle, %zu deep)", branch->partners, branch->recursion);
    return branch->recursion ? format_short(" (%zu deep)", branch->recursion)
                             : (struct short_text){""};
}

static void add_branch(struct printer *printer, const struct branch *branch) {
    AUTO_FREE char *title = row_title(&printer->rows->list.items[branch->row]);
    AUTO_FREE char *note =
        format_text("%s%s", recursion_note(branch).text, branch->is_cut ? " …" : "");
    add_line(printer, branch, title, note);
}

// One line for the siblings from `first` on.
static void add_folded(struct printer *printer, const struct branch *first,
                       const struct branch *end) {
    struct branch sum = {.depth = first->depth};
    for (const struct branch *branch = first; branch < end; branch++) {
        sum.total_ns += branch->total_ns;
        sum.self_ns += branch->self_ns;
        sum.calls += branch->calls;
        sum.estimates |= branch->estimates;
    }
    add_line(printer, &sum, format_short("… %td more", end - first).text, "");
}

static void add_branches(struct printer *printer) {
    const struct branch *branches = printer->branches->items;
    const struct branch *parent = branches, *next = branches + parent->first_child;
    for (;;) {
        const struct branch *end = branches + parent->first_child + parent->child_count;
        if (next < end && next->is_shown) {
            add_branch(printer, next);
            parent = next;
            next = branches + parent->first_child;
            continue;
        }
        if (next < end)
            add_folded(printer, next, end);
        if (parent == branches)
            return;
        next = parent + 1;
        parent = branches + parent->parent;
    }
}

static bool *focused_rows(const struct profile *profile) {
    const struct rows *rows = profile->rows;
    if (!profile->selection->marks_focus)
        return NULL;
    bool *focused = allocate_zeroed(rows->list.count, sizeof *focused);
    for (size_t i = 0; i < profile->trace->dump.functions.count; i++)
        focused[rows->row_of[i]] |= profile->selection->rules[i] & RULE_FOCUS;
    return focused;
}

static void put_outline(const outline *branches, const struct rows *rows,
                        const struct output_options *options) {
    bool callers = options->outline.callers;
    const char *const headings[FIGURES] = {callers ? "share" : "total", "%", "self", "calls"};
    struct printer printer = {{.figure_count = FIGURES}, rows, branches};
    ARRAY_PUSH(printer.table.expendable, FIGURE_SELF);
    for (size_t i = 0; i < FIGURES; i++)
        table_add_figure(&printer.table, headings[i]);
    table_add_name(&printer.table, 0, callers ? "name, then callers" : "name", "");
    add_branches(&printer);
    table_print(&printer.table, &options->screen);
    if (printer.has_estimates)
        note_put(&options->screen, "~ is estimated from samples.");
}

static void write_tree(const struct profile *profile, const struct output_options *options) {
    AUTO_FREE bool *focused = focused_rows(profile);
    outline branches = {0};
    outline_build(&branches, profile, &options->outline, focused);
    summary_put_profile(profile, &options->screen);
    put_outline(&branches, profile->rows, options);
    summary_put_omissions(profile->trace, &options->screen);
    outline_free(&branches);
}

const struct writer tree_writer = {.of_profile = write_tree};
