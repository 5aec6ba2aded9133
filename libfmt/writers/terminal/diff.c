#include "libfmt/writers/terminal/diff.h"

#include <math.h>

#include "libfmt/writers/terminal/summary.h"

static struct short_text difference(const struct change *change, enum gated_figure figure) {
    uint64_t size = change_size(change, figure);
    bool grew = change_value(change, AFTER, figure) > change_value(change, BEFORE, figure);
    const char *mark = change_doubt(change, figure) ? "~" : "";
    return size ? format_short("%s%c%s", mark, grew ? '+' : '-', figure_text(size, figure).text)
                : format_short("%s0", mark);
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

static struct short_text spread(const struct comparison *comparison, const struct change *change,
                                enum gated_figure figure, size_t judged_rows) {
    if (!change_has_both(change, figure))
        return format_short("- ");
    bool stands_out = comparison_judges(comparison, change, figure) &&
                      change_stands_out(change, figure, judged_rows);
    return format_short("%s%c", change_spread_text(change, figure).text, stands_out ? '*' : ' ');
}

// Each figure has its difference, its growth and, given several runs, its spread.
static void add_headings(struct table *table, bool has_spread, enum gated_figure order) {
    uint32_t step = has_spread ? 3 : 2;
    table->figure_count = (size_t)step * GATED_FIGURES;
    for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++) {
        table_add_figure(table, gated_figure_names[figure]);
        table_add_figure(table, "%");
        if (has_spread)
            table_add_figure(table, "spread ");
        for (uint32_t column = step - 1; column && figure != order; column--)
            ARRAY_PUSH(table->expendable, step * figure + column);
    }
    table_add_name(table, 0, "name", "");
}

static void put_table(const struct comparison *comparison, const change_list *rows,
                      const struct output_options *options) {
    bool has_spread = comparison_has_spread(comparison);
    size_t judged_rows[GATED_FIGURES];
    for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++)
        judged_rows[figure] = comparison_count_judged(comparison, figure);
    struct table table = {0};
    add_headings(&table, has_spread, options->diff_order);
    ARRAY_EACH(row, *rows) {
        for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++) {
            bool has_figure = change_has(*row, figure);
            table_add_figure(&table, has_figure ? difference(*row, figure).text : "-");
            table_add_figure(&table, has_figure ? growth(*row, figure).text : "-");
            if (has_spread)
                table_add_figure(&table,
                                 spread(comparison, *row, figure, judged_rows[figure]).text);
        }
        table_add_name(&table, 0, (*row)->label, "");
    }
    table_print(&table, &options->screen);
}

static char *describe_whole(const struct comparison *comparison, enum gated_figure figure) {
    const struct change *whole = &comparison->whole;
    bool has_spread = comparison_has_spread(comparison);
    return format_text("%s %s → %s (%s%s%s%s)", gated_figure_names[figure],
                       figure_text(change_value(whole, BEFORE, figure), figure).text,
                       figure_text(change_value(whole, AFTER, figure), figure).text,
                       growth(whole, figure).text, has_spread ? " " : "",
                       has_spread ? change_spread_text(whole, figure).text : "",
                       has_spread && change_stands_out(whole, figure, 1) ? "*" : "");
}

static void put_summary(const struct comparison *comparison, const change_list *rows,
                        const struct screen *screen) {
    AUTO_FREE char *total = describe_whole(comparison, GATE_TOTAL);
    AUTO_FREE char *calls = describe_whole(comparison, GATE_CALLS);
    bool has_estimates = false, has_unresolved = false;
    ARRAY_EACH(row, *rows) {
        has_estimates |= (*row)->is_estimate[GATE_SELF] || (*row)->is_estimate[GATE_TOTAL];
        has_unresolved |= (*row)->is_unresolved;
    }
    note_put(screen, "%s, %s%s%s%s%s", total, calls,
             has_estimates || has_unresolved ? "; ~ is " : "", has_estimates ? ESTIMATE_TEXT : "",
             has_estimates && has_unresolved ? ", or " : "", has_unresolved ? UNRESOLVED_TEXT : "");
}

static bool is_ignored(const struct comparison *comparison, const struct change *change) {
    for (enum gated_figure figure = 0; figure < GATED_FIGURES; figure++)
        if (!comparison_ignores(comparison, change, figure))
            return false;
    return true;
}

void write_diff(const struct comparison *comparison, size_t skipped_count,
                const struct output_options *options) {
    const struct screen *screen = &options->screen;
    change_list rows = {0};
    ARRAY_EACH(change, comparison->changes)
        if (!is_ignored(comparison, change))
            ARRAY_PUSH(rows, change);
    change_list_sort(&rows, options->diff_order);
    size_t counted = rows.count;
    rows.count = MINIMUM(options->max_lines ?: SIZE_MAX, counted);
    put_summary(comparison, &rows, screen);
    put_table(comparison, &rows, options);
    if (rows.count < counted)
        note_put(screen, "… %zu more; -n 0 shows all", counted - rows.count);
    if (counted < comparison->changes.count)
        note_put(screen, "Ignored, as under %g%% on both sides: %s.", comparison->ignored_percent,
                 format_count(comparison->changes.count - counted, "row").text);
    if (skipped_count)
        note_put(screen, "Hidden on both sides, as skipped in some run: %s.",
                 format_count(skipped_count, "function").text);
    if (comparison_has_spread(comparison))
        note_put(screen, "Means of %s against %zu; * stands out from the spread among the runs.",
                 format_count(comparison->run_counts[BEFORE], "run").text,
                 comparison->run_counts[AFTER]);
    free(rows.items);
}
