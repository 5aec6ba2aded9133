#include <inttypes.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/summary.h"

enum { ROOMY_SCREEN = 110, ADVISED_FUNCTIONS = 5, MIN_ADVISED_NS = 10000000 };

static void add_figure(struct table *table, const struct report *report,
                       const struct ranking *ranking, const struct ranked_line *line,
                       enum column column) {
    uint64_t value = line->values[column];
    enum column_type type = column_specs[column].type;
    if (!ranking_knows(report, line, column))
        table_add_figure(table, type == TYPE_CALL_TIME && line->values[COLUMN_CALLS] ? "?" : "-");
    else if (type == TYPE_TEXT)
        table_add_figure(table, column == COLUMN_FILE || column == COLUMN_MODULE
                                    ? path_name(line->texts[column])
                                    : line->texts[column]);
    else if (type == TYPE_COUNT)
        table_add_figure(table, format_short("%" PRIu64, value).text);
    else if (type == TYPE_PERCENT)
        table_add_figure(table, format_percent(value, ranking->total_ns).text);
    else
        table_add_figure(
            table, format_short("%s%s", column == COLUMN_SELF && line->is_unresolved ? "~" : "",
                                format_duration(value).text)
                       .text);
}

// Returns whether any line is marked as unresolved.
static bool put_table(const struct report *report, const struct ranking *ranking, size_t count,
                      const struct screen *screen) {
    struct table table = {.figure_count = ranking->column_count - 1};
    bool has_marks = false;
    for (size_t row = 0; row <= count; row++) {
        const struct ranked_line *line = row ? &ranking->lines.items[row - 1] : NULL;
        for (const enum column *column = ranking->columns;
             column < ranking->columns + ranking->column_count; column++) {
            has_marks |= line && line->is_unresolved && *column == COLUMN_SELF;
            if (*column != COLUMN_NAME && line)
                add_figure(&table, report, ranking, line, *column);
            else if (*column != COLUMN_NAME)
                table_add_figure(&table, column_specs[*column].name);
        }
        table_add_name(&table, 0, line ? line->texts[COLUMN_NAME] : "name");
    }
    table_print(&table, screen);
    return has_marks;
}

static int most_called_first(const void *first, const void *second) {
    const struct ranked_line *a = first, *b = second;
    return COMPARE(b->values[COLUMN_CALLS], a->values[COLUMN_CALLS])
               ?: strcmp(a->texts[COLUMN_NAME], b->texts[COLUMN_NAME]);
}

// gcc's flag takes any function whose name contains a listed word, so a word that is part of a
// longer-running function's name will not do.
static bool can_exclude(struct report *report, const struct ranking *ranking, const char *name) {
    if (strpbrk(name, " ,'()<>{}*&|+[") || strlen(name) < 3)
        return false;
    ARRAY_EACH(line, ranking->lines)
        if (!line->is_unresolved &&
            strstr(symbols_names(report->symbols, line->function)->brief, name))
            return false;
    return true;
}

static void put_advice(struct report *report, struct ranking *ranking,
                       const struct screen *screen) {
    ARRAY_SORT(ranking->lines, most_called_first);
    uint64_t library_calls = 0;
    text_array names = {0};
    ARRAY_EACH(line, ranking->lines) {
        const char *name = symbols_names(report->symbols, line->function)->brief;
        bool is_library = strncmp(name, "std::", 5) == 0 || strncmp(name, "__gnu_cxx::", 11) == 0;
        library_calls += is_library ? line->values[COLUMN_CALLS] : 0;
        if (!is_library && line->is_unresolved && names.count < ADVISED_FUNCTIONS &&
            line->values[COLUMN_CALLS] > ranking->calls / 100 &&
            can_exclude(report, ranking, name)) {
            ARRAY_PUSH(names, name);
        }
    }
    note_put(screen,
             "Hooks dominate this run. For truer times, %sbuild with clang's "
             "-finstrument-functions-after-inlining%s",
             report->dump.clock.tick_ns ? "" : "record with --clock sampled, or ",
             library_calls > ranking->calls / 10 || names.count ? ", or give gcc:" : ".");
    if (library_calls > ranking->calls / 10) {
        fputs("  -finstrument-functions-exclude-file-list=/usr/include/c++,/usr/lib/gcc\n",
              screen->out);
    } else if (names.count) {
        size_t column =
            (size_t)fprintf(screen->out, "  -finstrument-functions-exclude-function-list=");
        ARRAY_EACH(name, names) {
            AUTO_FREE char *clean = text_clean(*name);
            if (name > names.items && column + text_width(clean) >= screen->width)
                break;
            column += (size_t)fprintf(screen->out, "%s%s", name > names.items ? "," : "", clean);
        }
        putc('\n', screen->out);
    }
    free(names.items);
}

bool write_top(struct report *report, const struct output_options *options) {
    const struct screen *screen = &options->screen;
    struct ranking ranking;
    bool built = ranking_build(&ranking, report, &options->ranking, options->names,
                               screen->width >= ROOMY_SCREEN);
    if (built) {
        size_t count = MINIMUM(options->max_lines ?: SIZE_MAX, ranking.lines.count);
        summary_put(report, screen, ranking.calls, ranking.total_ns);
        bool has_marks = put_table(report, &ranking, count, screen);
        if (count < ranking.lines.count)
            note_put(screen, "… %zu more; -n 0 shows all", ranking.lines.count - count);
        if (!report->options.raw_times)
            note_put(screen, "%s of recording overhead is subtracted.%s",
                     format_duration(ranking.subtracted_ns).text,
                     has_marks ? " ~ mostly below the clock's resolution" : "");
        if (ranking.subtracted_ns > MAXIMUM(ranking.total_ns, MIN_ADVISED_NS) &&
            options->ranking.grouping == BY_FUNCTIONS)
            put_advice(report, &ranking, screen);
    }
    ranking_free(&ranking);
    return built;
}
