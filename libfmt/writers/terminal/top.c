#include "libfmt/writers/terminal/top.h"

#include <inttypes.h>

#include "libfmt/query/caveats.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/terminal/advice.h"
#include "libfmt/writers/terminal/summary.h"

struct short_text top_number_text(const struct ranking *ranking, const struct ranked_line *line,
                                  enum column column) {
    if (!ranking_knows(ranking, line, column))
        return format_short(ranking_is_below_tick(ranking, line, column) ? "?" : "-");
    uint64_t value = line->values[column];
    if (column_specs[column].type == TYPE_COUNT)
        return format_short("%" PRIu64, value);
    if (column_specs[column].type == TYPE_PERCENT)
        return format_percent(value, ranking->total_ns);
    bool is_marked =
        (column == COLUMN_SELF && line->is_unresolved) || ranking_is_estimate(line, column);
    return format_estimate(value, is_marked);
}

static void add_figure(struct table *table, const struct ranking *ranking,
                       const struct ranked_line *line, enum column column) {
    if (column_specs[column].type != TYPE_TEXT || !ranking_knows(ranking, line, column))
        table_add_figure(table, top_number_text(ranking, line, column).text);
    else if (column == COLUMN_FILE || column == COLUMN_MODULE)
        table_add_figure(table, path_name(line->texts[column]));
    else
        table_add_figure(table, line->texts[column]);
}

static bool was_asked_for(const struct ranking_options *options, enum column column) {
    for (size_t i = 0; i < options->column_count; i++)
        if (options->columns[i] == column)
            return true;
    return column == options->sort;
}

static void choose_expendable(struct table *table, const enum column *columns,
                              const struct ranking_options *options) {
    static const enum column least_telling_first[] = {
        COLUMN_MIN,  COLUMN_TOTAL_PERCENT, COLUMN_AVG,      COLUMN_MAX,   COLUMN_SELF_PERCENT,
        COLUMN_MEAN, COLUMN_LEAST,         COLUMN_GREATEST, COLUMN_TOTAL,
    };
    for (size_t rank = 0; rank < COUNT_OF(least_telling_first); rank++)
        for (uint32_t i = 0; i < table->figure_count; i++)
            if (columns[i] == least_telling_first[rank] && !was_asked_for(options, columns[i]))
                ARRAY_PUSH(table->expendable, i);
}

struct marks {
    bool unresolved, estimated;
};

// Returns why figures are marked.
static struct marks put_table(const struct ranking *ranking, size_t count,
                              const struct output_options *options) {
    struct table table = {0};
    enum column columns[COLUMNS] = {0};
    for (size_t i = 0; i < ranking->column_count; i++)
        if (ranking->columns[i] != COLUMN_NAME)
            columns[table.figure_count++] = ranking->columns[i];
    choose_expendable(&table, columns, &options->ranking);

    for (size_t i = 0; i < table.figure_count; i++)
        table_add_figure(&table, column_specs[columns[i]].name);
    table_add_name(&table, 0, "name", "");
    struct marks marks = {0};
    for (size_t row = 0; row < count; row++) {
        const struct ranked_line *line = &ranking->lines.items[row];
        for (size_t i = 0; i < table.figure_count; i++) {
            add_figure(&table, ranking, line, columns[i]);
            marks.unresolved |= line->is_unresolved && columns[i] == COLUMN_SELF;
            marks.estimated |= ranking_is_estimate(line, columns[i]);
        }
        table_add_name(&table, 0, line->texts[COLUMN_NAME], "");
    }
    table_print(&table, &options->screen);
    return marks;
}

// The profile of a run that died looks like any other.
void top_put_deaths(const struct dump *dump, const struct screen *screen) {
    const struct run *first = NULL;
    size_t count = 0;
    ARRAY_EACH(run, dump->runs)
        if (run->ending == ENDING_SIGNALED && !count++)
            first = run;
    if (!first)
        return;
    AUTO_FREE char *how = ending_text(first->ending, first->ending_code);
    AUTO_FREE char *rank = text_clean(first->rank);
    note_put(screen, "%s%s %s%s; `fprof replay --tail 20` shows where.",
             *rank ? "Rank " : "The run", rank, how,
             count > 1 ? format_short(", and %zu more died too", count - 1).text : "");
}

void top_put_time_notes(const struct ranking *ranking, const struct screen *screen) {
    if (ranking->trace->dump.clock.tick_ns)
        note_put(screen, "The clock ticks every %s; ? is too short for it to tell.",
                 format_duration(ranking->trace->dump.clock.tick_ns).text);
    if (!ranking->selection->raw_times)
        note_put(screen, "%s of recording overhead is subtracted; --raw-times keeps it.",
                 format_duration(ranking->subtracted_ns).text);
    if (!ranking->selection->raw_times && ranking->has_true_lengths)
        note_put(screen, "avg, min, max and percentiles are true lengths, from entry to exit.");
}

static void write_top(const struct ranking *ranking, const struct output_options *options) {
    const struct screen *screen = &options->screen;
    size_t count = MINIMUM(options->max_lines ?: SIZE_MAX, ranking->lines.count);
    summary_put(&(struct summary){ranking->trace, ranking->selection, &ranking->threads,
                                  ranking->calls, ranking->total_ns},
                screen);
    struct marks marks = put_table(ranking, count, options);
    if (count < ranking->lines.count)
        note_put(screen, "… %zu more; -n 0 shows all", ranking->lines.count - count);
    if (marks.estimated)
        note_put(screen, "~ is estimated from samples%s.",
                 marks.unresolved ? ", or mostly below what the clock can resolve" : "");
    else if (marks.unresolved)
        note_put(screen, "~ is mostly below what the clock can resolve.");
    top_put_time_notes(ranking, screen);
    summary_put_omissions(ranking->trace, screen);
    top_put_deaths(&ranking->trace->dump, screen);
    advice_put_on_waiting(ranking, screen);
    if (options->ranking.grouping == BY_FUNCTIONS)
        advice_put(ranking, screen);
}

const struct writer top_writer = {.of_ranking = write_top, .compares_ranks = true};
