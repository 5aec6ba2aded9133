#include "libfmt/query/trace.h"

#include "libfmt/text/text.h"

enum { ROW_KINDS = ROWS_OF_MODULES + 1 };

struct row_cache {
    struct rows rows[ROW_KINDS][NAME_STYLES];
};

static void find_traits(struct trace *trace) {
    const struct dump *dump = &trace->dump;
    uint8_t *traits = allocate_zeroed(dump->functions.count, sizeof *traits);
    trace->traits = traits;
    for (uint32_t i = 0; i < dump->functions.count; i++) {
        traits[i] = symbols_names(trace->symbols, i)->is_part ? TRAIT_PART : 0;
        trace->has_parts |= traits[i];
    }
    if (!trace->has_parts && !dump->has_skipped)
        return;
    const struct rows *rows = trace_rows(trace, ROWS_OF_FUNCTIONS, NAMES_FULL);
    trace->identities = rows->row_of;
    AUTO_FREE uint8_t *shared = allocate_zeroed(rows->list.count, sizeof *shared);
    for (uint32_t i = 0; i < dump->functions.count; i++)
        shared[rows->row_of[i]] |= (traits[i] & TRAIT_PART ? TRAIT_HEAD : 0) |
                                   (dump->functions.items[i].skipped ? TRAIT_SKIPPED : 0);
    for (uint32_t i = 0; i < dump->functions.count; i++)
        traits[i] |= shared[rows->row_of[i]] & (traits[i] & TRAIT_PART ? TRAIT_SKIPPED : UINT8_MAX);
}

bool trace_open(struct trace *trace, const char *const *paths, size_t path_count,
                const struct symbol_options *options, struct messages *messages) {
    *trace = (struct trace){0};
    if (!dump_open(&trace->dump, paths, path_count, messages))
        return false;
    trace->symbols = symbols_new(&trace->dump, options, messages);
    trace->row_cache = allocate_zeroed(1, sizeof *trace->row_cache);
    find_traits(trace);
    namesakes_find(&trace->namesakes, &trace->dump);
    return true;
}

void trace_close(struct trace *trace) {
    for (size_t kind = 0; trace->row_cache && kind < ROW_KINDS; kind++)
        for (size_t style = 0; style < NAME_STYLES; style++)
            rows_free(&trace->row_cache->rows[kind][style]);
    free(trace->row_cache);
    free((void *)trace->traits);
    namesakes_free(&trace->namesakes);
    symbols_free(trace->symbols);
    dump_close(&trace->dump);
    *trace = (struct trace){0};
}

const struct rows *trace_rows(const struct trace *trace, enum row_kind kind,
                              enum name_style style) {
    struct rows *rows = &trace->row_cache->rows[kind][style];
    if (!rows->row_of)
        rows_build(rows, &trace->dump, trace->symbols, kind, style);
    return rows;
}

char *trace_command(const struct trace *trace) {
    const struct dump *dump = &trace->dump;
    if (dump->runs.count && *dump->runs.items[0].command)
        return text_clean(dump->runs.items[0].command);
    return text_clean(dump->processes.count ? dump->processes.items[0].name : "unknown command");
}
