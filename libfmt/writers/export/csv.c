#include <inttypes.h>

#include "libfmt/writers/writers.h"

// A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text.
static void put_text(FILE *out, const char *text) {
    const char *first = text + strspn(text, " ");
    fputs(*first && strchr("=+-@", *first) ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    putc('"', out);
}

static void put_heading(FILE *out, const struct column_spec *spec) {
    static const char *const units[TYPE_TEXT + 1] = {
        [TYPE_TIME] = "_ns", [TYPE_CALL_TIME] = "_ns", [TYPE_PERCENT] = "_percent"};
    fprintf(out, "%.*s%s", (int)strcspn(spec->name, "%"), spec->name, units[spec->type] ?: "");
}

static void put_cell(FILE *out, const struct ranking *ranking, const struct ranked_line *line,
                     enum column column) {
    if (column_specs[column].type == TYPE_TEXT)
        put_text(out, line->texts[column]);
    else if (column_specs[column].type == TYPE_PERCENT)
        fprintf(out, "%.3f",
                100.0 * (double)line->values[column] / (double)(ranking->total_ns ?: 1));
    else
        fprintf(out, "%" PRIu64, line->values[column]);
}

static void write_csv(const struct ranking *ranking, const struct output_options *options) {
    FILE *out = options->screen.out;
    for (size_t row = 0; row <= ranking->lines.count; row++) {
        for (size_t i = 0; i < ranking->column_count; i++) {
            enum column column = ranking->columns[i];
            if (!row)
                put_heading(out, &column_specs[column]);
            else if (ranking_knows(ranking, &ranking->lines.items[row - 1], column))
                put_cell(out, ranking, &ranking->lines.items[row - 1], column);
            putc(i + 1 < ranking->column_count ? ',' : '\n', out);
        }
    }
}

const struct writer csv_writer = {.of_ranking = write_csv};
