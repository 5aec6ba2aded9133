#include "libfmt/query/trace.h"

#include "libfmt/text/text.h"

enum { ROW_KINDS = ROWS_OF_MODULES + 1 };

struct row_cache {
    struct rows rows[ROW_KINDS][NAME_STYLES];
};

bool trace_open(struct trace *trace, const char *const *paths, size_t path_count,
                const struct symbol_options *options, struct messages *messages) {
    *trace = (struct trace){0};
    if (!dump_open(&trace->dump, paths, path_count, messages))
        return false;
    trace->symbols = symbols_new(&trace->dump, options, messages);
    trace->row_cache = allocate_zeroed(1, sizeof *trace->row_cache);
    return true;
}

void trace_close(struct trace *trace) {
    for (size_t kind = 0; trace->row_cache && kind < ROW_KINDS; kind++)
        for (size_t style = 0; style < NAME_STYLES; style++)
            rows_free(&trace->row_cache->rows[kind][style]);
    free(trace->row_cache);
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

static char *title(const char *name, uint32_t id) {
    AUTO_FREE char *clean = text_clean(name);
    return format_text("%s (%u)", clean, id);
}

char *thread_title(const struct thread *thread) {
    return title(thread->name, thread->tid);
}

char *process_title(const struct process *process) {
    return title(process->name, process->pid);
}
