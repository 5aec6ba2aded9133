#include "libfmt/profile/ranking.h"

#include "libfmt/profile/cpu_time.h"
#include "libfmt/query/titles.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

const struct column_spec column_specs[COLUMNS] = {
    [COLUMN_SELF] = {"self", TYPE_TIME, "time in the function itself"},
    [COLUMN_SELF_PERCENT] = {"self%", TYPE_PERCENT, "self as a share of the run"},
    [COLUMN_TOTAL] = {"total", TYPE_TIME, "time with its callees"},
    [COLUMN_TOTAL_PERCENT] = {"total%", TYPE_PERCENT, "total as a share of the run"},
    [COLUMN_CALLS] = {"calls", TYPE_COUNT, "number of calls"},
    [COLUMN_AVG] = {"avg", TYPE_TIME, "mean length of a call"},
    [COLUMN_MIN] = {"min", TYPE_CALL_TIME, "shortest call"},
    [COLUMN_MAX] = {"max", TYPE_CALL_TIME, "longest call"},
    [COLUMN_P50] = {"p50", TYPE_CALL_TIME, "median call"},
    [COLUMN_P90] = {"p90", TYPE_CALL_TIME, "90th percentile"},
    [COLUMN_P99] = {"p99", TYPE_CALL_TIME, "99th percentile"},
    [COLUMN_WHEN] = {"when", TYPE_TEXT, "when the longest call ran, for --time"},
    [COLUMN_THREAD] = {"thread", TYPE_TEXT, "where the longest call ran, for --thread"},
    [COLUMN_LEAST] = {"least", TYPE_TIME, "least total of any process"},
    [COLUMN_MEAN] = {"mean", TYPE_TIME, "mean total of the processes"},
    [COLUMN_GREATEST] = {"greatest", TYPE_TIME, "greatest total of any process"},
    [COLUMN_CPU] = {"cpu", TYPE_TIME, "total less waiting; for functions, it takes record --cpu"},
    [COLUMN_FILE] = {"file", TYPE_TEXT, "source file and line"},
    [COLUMN_MODULE] = {"module", TYPE_TEXT, "program or library"},
    [COLUMN_NAME] = {"name", TYPE_TEXT, "name"},
};

struct builder {
    struct ranking *ranking;
    struct read_log *log;
    const struct ranking_options *options;
    const struct rows *rows;
};

static bool needs(const struct builder *builder, enum column first, enum column last) {
    for (size_t i = 0; i < builder->ranking->column_count; i++)
        if (builder->ranking->columns[i] >= first && builder->ranking->columns[i] <= last)
            return true;
    return builder->options->sort >= first && builder->options->sort <= last;
}

static void show_columns(struct ranking *ranking, enum column first, enum column last) {
    for (enum column column = first; column <= last; column++) {
        size_t at = 0;
        while (at < ranking->column_count && ranking->columns[at] != column)
            at++;
        if (at == ranking->column_count)
            ranking->columns[ranking->column_count++] = column;
    }
}

static void choose_columns(const struct builder *builder) {
    const struct ranking_options *options = builder->options;
    struct ranking *ranking = builder->ranking;
    bool has_default = !options->column_count || options->adds_to_default;
    if (has_default && options->grouping >= BY_THREADS) {
        show_columns(ranking, COLUMN_TOTAL, COLUMN_CALLS);
        show_columns(ranking, COLUMN_CPU, COLUMN_CPU);
    } else if (has_default) {
        show_columns(ranking, COLUMN_SELF, COLUMN_MAX);
        if (options->compares_processes)
            show_columns(ranking, COLUMN_LEAST, COLUMN_GREATEST);
    }
    for (size_t i = 0; i < options->column_count; i++)
        show_columns(ranking, options->columns[i], options->columns[i]);
    if (has_default && options->sort > COLUMN_MAX)
        show_columns(ranking, options->sort, options->sort);
    show_columns(ranking, COLUMN_NAME, COLUMN_NAME);
}

static void describe_row(const struct builder *builder, struct ranked_line *line,
                         const struct row_figures *figures) {
    const struct trace *trace = builder->ranking->trace;
    const struct row *row = &builder->rows->list.items[figures->row];
    line->function = row->function;
    line->texts[COLUMN_NAME] = row_title(row);
    line->is_unresolved = figures->is_unresolved;
    line->estimates = figures->estimates;
    if (figures->calls && needs(builder, COLUMN_WHEN, COLUMN_THREAD)) {
        // A window ends before what begins at its last moment, so it must not be empty.
        line->texts[COLUMN_WHEN] = format_text(
            "%s..%s", format_moment(figures->slowest_from_ns).text,
            format_moment(MAXIMUM(figures->slowest_to_ns, figures->slowest_from_ns + 1)).text);
        line->values[COLUMN_THREAD] = trace->dump.threads.items[figures->slowest_thread].tid;
        line->texts[COLUMN_THREAD] = format_text("%u", (unsigned)line->values[COLUMN_THREAD]);
    }
    struct place place = {0};
    if (needs(builder, COLUMN_FILE, COLUMN_FILE) && builder->options->grouping == BY_FUNCTIONS)
        place = symbols_place(trace->symbols, row->function);
    if (place.file) {
        AUTO_FREE char *file = text_clean(place.file);
        line->texts[COLUMN_FILE] = format_text("%s:%u", file, place.line);
    }
    if (symbols_module(trace->symbols, row->function))
        line->texts[COLUMN_MODULE] = text_clean(symbols_module(trace->symbols, row->function));
}

static void add_totals(struct ranking *ranking, const struct profile *profile) {
    ARRAY_EACH(share, profile->threads)
        ARRAY_PUSH(ranking->threads, *share);
    ranking->calls += profile->calls;
    ranking->total_ns += profile->total_ns;
    ranking->subtracted_ns += profile->subtracted_ns;
}

static int by_process(const void *first, const void *second, void *dump) {
    const struct thread *threads = ((const struct dump *)dump)->threads.items;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return COMPARE(threads[a].process, threads[b].process) ?: COMPARE(a, b);
}

typedef void part_visitor(const struct builder *builder, const struct profile *profile,
                          void *context);

// Profiles each thread, or each process, on its own.
static bool each_part(const struct builder *builder, bool by_thread, part_visitor *visit,
                      void *context) {
    const struct trace *trace = builder->ranking->trace;
    const struct selection *all = builder->ranking->selection;
    AUTO_FREE uint32_t *order = allocate_zeroed(all->thread_count, sizeof *order);
    for (size_t i = 0; i < all->thread_count; i++)
        order[i] = all->threads[i];
    qsort_r(order, all->thread_count, sizeof *order, by_process, (void *)&trace->dump);
    const struct thread *threads = trace->dump.threads.items;
    bool built = true;
    for (size_t start = 0, end; built && start < all->thread_count; start = end) {
        for (end = start + 1; !by_thread && end < all->thread_count &&
                              threads[order[end]].process == threads[order[start]].process;)
            end++;
        struct selection part = selection_of_threads(all, order + start, end - start);
        struct profile profile;
        built = profile_build(&profile, trace, &part,
                              (struct profile_options){.rows = builder->rows}, builder->log);
        if (built)
            visit(builder, &profile, context);
        profile_free(&profile);
    }
    return built;
}

static void add_part_line(const struct builder *builder, const struct profile *profile,
                          void *context) {
    (void)context;
    const struct trace *trace = profile->trace;
    const struct thread *first = selected_thread(trace, profile->selection, 0);
    struct ranked_line line = {.values[COLUMN_CALLS] = profile->calls};
    for (enum column column = COLUMN_SELF; column <= COLUMN_TOTAL_PERCENT; column++)
        line.values[column] = profile->total_ns;
    line.values[COLUMN_CPU] = cpu_time_of(profile);
    line.texts[COLUMN_NAME] = builder->options->grouping == BY_THREADS
                                  ? thread_title(trace, profile->selection->threads[0])
                                  : process_title(trace, first->process);
    ARRAY_PUSH(builder->ranking->lines, line);
    add_totals(builder->ranking, profile);
}

struct spread {
    const struct profile *whole;
    uint32_t *seen_in; // for each line, how many processes have it
    uint32_t processes;
};

static void add_to_spread(const struct builder *builder, const struct profile *profile,
                          void *context) {
    struct spread *spread = context;
    spread->processes++;
    ARRAY_EACH(figures, profile->figures) {
        uint32_t index = spread->whole->figures_of[figures->row];
        uint64_t *values = builder->ranking->lines.items[index].values;
        values[COLUMN_LEAST] = spread->seen_in[index]++
                                   ? MINIMUM(values[COLUMN_LEAST], figures->total_ns)
                                   : figures->total_ns;
        values[COLUMN_GREATEST] = MAXIMUM(values[COLUMN_GREATEST], figures->total_ns);
    }
}

static bool add_spread(const struct builder *builder, const struct profile *whole) {
    AUTO_FREE uint32_t *seen_in = allocate_zeroed(whole->figures.count, sizeof *seen_in);
    struct spread spread = {whole, seen_in, 0};
    bool built = each_part(builder, false, add_to_spread, &spread);
    for (size_t i = 0; spread.processes && i < whole->figures.count; i++) {
        uint64_t *values = builder->ranking->lines.items[i].values;
        values[COLUMN_LEAST] = seen_in[i] == spread.processes ? values[COLUMN_LEAST] : 0;
        values[COLUMN_MEAN] = values[COLUMN_TOTAL] / spread.processes;
    }
    return built;
}

static void add_lines_of(const struct builder *builder, const struct profile *profile) {
    ARRAY_EACH(figures, profile->figures) {
        struct ranked_line line = {.values = {[COLUMN_SELF] = figures->self_ns,
                                              [COLUMN_SELF_PERCENT] = figures->self_ns,
                                              [COLUMN_TOTAL] = figures->total_ns,
                                              [COLUMN_TOTAL_PERCENT] = figures->total_ns,
                                              [COLUMN_CALLS] = figures->calls,
                                              [COLUMN_AVG] = figures->avg_ns,
                                              [COLUMN_MIN] = figures->min_ns,
                                              [COLUMN_MAX] = figures->max_ns,
                                              [COLUMN_P50] = figures->percentile_ns[P50],
                                              [COLUMN_P90] = figures->percentile_ns[P90],
                                              [COLUMN_P99] = figures->percentile_ns[P99],
                                              [COLUMN_WHEN] = figures->slowest_from_ns,
                                              [COLUMN_CPU] = figures->cpu_ns}};
        describe_row(builder, &line, figures);
        ARRAY_PUSH(builder->ranking->lines, line);
    }
    add_totals(builder->ranking, profile);
}

static bool add_row_lines(const struct builder *builder) {
    // Whoever asks about single calls will check them against a log, or against their intervals.
    builder->ranking->has_true_lengths =
        needs(builder, COLUMN_P50, COLUMN_THREAD) || builder->options->sort == COLUMN_MAX;
    struct profile_options options = {builder->rows, builder->ranking->has_true_lengths};
    struct profile profile;
    bool built = profile_build(&profile, builder->ranking->trace, builder->ranking->selection,
                               options, builder->log);
    add_lines_of(builder, &profile);
    built =
        built && (!needs(builder, COLUMN_LEAST, COLUMN_GREATEST) || add_spread(builder, &profile));
    profile_free(&profile);
    return built;
}

// Text, moments and ids ascend; amounts descend.
static int compare_in(enum column column, const struct ranked_line *a,
                      const struct ranked_line *b) {
    if (column == COLUMN_WHEN || column == COLUMN_THREAD)
        return COMPARE(a->values[column], b->values[column]);
    if (column_specs[column].type == TYPE_TEXT)
        return strcmp(a->texts[column] ?: "", b->texts[column] ?: "");
    return COMPARE(b->values[column], a->values[column]);
}

int ranking_compare(enum column sort, const struct ranked_line *a, const struct ranked_line *b) {
    int order = compare_in(sort, a, b) ?: compare_in(COLUMN_TOTAL, a, b);
    return order ?: compare_in(COLUMN_NAME, a, b);
}

static int in_rank_order(const void *a, const void *b, void *sort) {
    return ranking_compare(*(const enum column *)sort, a, b);
}

void ranking_of_profile(struct ranking *ranking, const struct profile *profile,
                        bool has_true_lengths) {
    *ranking = (struct ranking){.trace = profile->trace,
                                .selection = profile->selection,
                                .has_true_lengths = has_true_lengths};
    struct builder builder = {ranking, NULL, &(struct ranking_options){0}, profile->rows};
    choose_columns(&builder);
    add_lines_of(&builder, profile);
}

bool ranking_build(struct ranking *ranking, const struct trace *trace,
                   const struct selection *selection, const struct ranking_options *options,
                   enum name_style style, struct read_log *log) {
    *ranking = (struct ranking){.trace = trace, .selection = selection};
    enum row_kind kind = options->grouping == BY_FUNCTIONS ? ROWS_OF_FUNCTIONS
                         : options->grouping == BY_FILES   ? ROWS_OF_FILES
                                                           : ROWS_OF_MODULES;
    struct builder builder = {ranking, log, options, trace_rows(trace, kind, style)};
    choose_columns(&builder);
    bool built = options->grouping >= BY_THREADS
                     ? each_part(&builder, options->grouping == BY_THREADS, add_part_line, NULL)
                     : add_row_lines(&builder);
    if (ranking->lines.count)
        qsort_r(ranking->lines.items, ranking->lines.count, sizeof *ranking->lines.items,
                in_rank_order, (void *)&options->sort);
    return built;
}

// Threads and processes are not called, and neither is what began before the recording.
static bool has_calls(const struct ranked_line *line) {
    return line->function != FUNCTION_ROOT && line->values[COLUMN_CALLS];
}

bool ranking_is_below_tick(const struct ranking *ranking, const struct ranked_line *line,
                           enum column column) {
    // No call stands out as the longest if none has a length.
    if (column == COLUMN_WHEN || column == COLUMN_THREAD)
        column = COLUMN_MAX;
    return column_specs[column].type == TYPE_CALL_TIME && has_calls(line) &&
           line->values[column] < (uint64_t)MIN_RESOLVED_TICKS * ranking->trace->dump.clock.tick_ns;
}

bool ranking_is_estimate(const struct ranked_line *line, enum column column) {
    if (column == COLUMN_SELF)
        return line->estimates & ESTIMATED_SELF;
    return column_specs[column].type == TYPE_TIME && line->estimates & ESTIMATED_TOTAL;
}

bool ranking_knows(const struct ranking *ranking, const struct ranked_line *line,
                   enum column column) {
    if (ranking_is_below_tick(ranking, line, column))
        return false;
    if (column_specs[column].type == TYPE_TEXT)
        return line->texts[column] != NULL;
    if (column == COLUMN_CPU)
        return line->values[column] != 0;
    if (column == COLUMN_CALLS)
        return has_count(line->values[column], line->estimates);
    if (column >= COLUMN_LEAST)
        return line->function != FUNCTION_ROOT;
    return column < COLUMN_AVG || has_calls(line);
}

void ranking_free(struct ranking *ranking) {
    ARRAY_EACH(line, ranking->lines)
        for (size_t i = 0; i < COLUMNS; i++)
            free(line->texts[i]);
    free(ranking->lines.items);
    free(ranking->threads.items);
}
