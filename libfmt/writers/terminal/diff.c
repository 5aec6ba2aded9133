#include "libfmt/writers/terminal/diff.h"

#include <math.h>

#include "libfmt/writers/terminal/summary.h"

static struct short_text difference(const struct change *change, enum gated_figure figure) {
    uint64_t size = change_size(change, figure);
    bool grew = change->values[AFTER][figure] > change->values[BEFORE][figure];
    return size ? format_short("%c%s", grew ? '+' : '-', figure_text(size, figure).text)
                : format_short("0");
}

static struct short_text growth(const struct change *change, enum gated_figure figure) {
    double percent = change_percent(change, figure);
    if (!change->is_present[BEFORE] || !change->is_present[AFTER])
        return format_short("%s", change->is_present[AFTER] ? "new" : "gone");
    if (percent == 0 || isinf(percent))
        return format_short("%s", percent == 0 ? "0%" : "-");
    return percent >= 1000 ? format_short("×%.0f", percent / 100 + 1)
                           : format_short("%+.*f%%", percent > -10 && percent < 10, percent);
}

static void put_table(const struct change *changes, size_t count,
                      const struct output_options *options) {
    struct table table = {.figure_count = 2 * (size_t)GATED_FIGURES};
    for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++) {
        table_add_figure(&table, gated_figure_names[figure]);
        table_add_figure(&table, "%");
        if (figure != options->diff_order)
            ARRAY_PUSH(table.expendable, 2 * figure + 1);
    }
    table_add_name(&table, 0, "name", "");
    for (size_t row = 0; row < count; row++) {
        for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++) {
            table_add_figure(&table, difference(&changes[row], figure).text);
            table_add_figure(&table, growth(&changes[row], figure).text);
        }
        table_add_name(&table, 0, changes[row].label, "");
    }
    table_print(&table, &options->screen);
}

static char *describe(const struct change *change, enum gated_figure figure) {
    return format_text("%s %s → %s (%s)", gated_figure_names[figure],
                       figure_text(change->values[BEFORE][figure], figure).text,
                       figure_text(change->values[AFTER][figure], figure).text,
                       growth(change, figure).text);
}

void write_diff(const struct comparison *comparison, const struct output_options *options) {
    const struct change *run = &comparison->run;
    const change_array *changes = &comparison->changes;
    AUTO_FREE char *total = describe(run, GATE_TOTAL), *calls = describe(run, GATE_CALLS);
    note_put(&options->screen, "%s, %s", total, calls);
    size_t count = MINIMUM(options->max_lines ?: SIZE_MAX, changes->count);
    put_table(changes->items, count, options);
    if (count < changes->count)
        note_put(&options->screen, "… %zu more; -n 0 shows all", changes->count - count);
}
