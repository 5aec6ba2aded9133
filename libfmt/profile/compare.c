#include "libfmt/profile/compare.h"

#include <inttypes.h>
#include <math.h>

#include "libfmt/query/sampled.h"
#include "libfmt/text/text.h"

// How often unchanged code may have any row that stands out in one direction.
#define FALSE_ALARM_CHANCE 0.01

const char *const gated_figure_names[GATED_FIGURES] = {"self", "total", "calls"};

// Surest first; each takes what is left over. A label depends on what namesakes a build has, and
// may hold a line that has moved.
enum key { KEY_SYMBOL_AND_FILE, KEY_LABEL, KEY_NAME_AND_FILE, KEY_NAME, KEYS };

// Finds the changes of earlier runs that the rows of one more run belong to.
struct pairing {
    struct comparison *comparison;
    const struct profile *profile;
    uint32_t *change_of; // for each row
    bool *is_taken;      // for each earlier change
};

// Only a new build can move a function to another file.
static char *key_of(const struct trace *trace, const struct row *row, enum key key,
                    bool is_same_build) {
    const char *name = key == KEY_SYMBOL_AND_FILE
                           ? symbols_names(trace->symbols, row->function)->raw
                       : key == KEY_LABEL ? row->label
                                          : row->name;
    bool may_have_moved = (key == KEY_LABEL || key == KEY_NAME) && !is_same_build;
    return format_text(
        "%s\n%s", name,
        may_have_moved ? "" : path_name(symbols_place(trace->symbols, row->function).file ?: ""));
}

bool trace_has_module_of(const struct trace *trace, const struct trace *other, uint32_t function) {
    uint32_t module = other->dump.functions.items[function].module;
    if (module == NO_INDEX)
        return false;
    const struct interned *packed = &other->dump.packed_modules.entries.items[module];
    return intern_find(&trace->dump.packed_modules, packed->bytes, packed->size) != NO_INDEX;
}

static bool was_built_before(const struct pairing *pairing, const struct row *row) {
    ARRAY_EACH(run, pairing->comparison->runs)
        if (trace_has_module_of(run->trace, pairing->profile->trace, row->function))
            return true;
    return false;
}

struct holders {
    size_t count;
    uint32_t index; // of the last
};

struct key_use {
    struct holders changes, rows;
};

struct key_table {
    struct intern_table keys;
    ARRAY(struct key_use) uses;
};

// Frees the key.
static struct key_use *use_of(struct key_table *table, char *key) {
    uint32_t index = intern_text_index(&table->keys, key);
    free(key);
    if (index >= table->uses.count)
        ARRAY_PUSH(table->uses, (struct key_use){0});
    return &table->uses.items[index];
}

static void hold(struct holders *holders, uint32_t index) {
    *holders = (struct holders){holders->count + 1, index};
}

// Pairs a row with a change if no other of either has the same key.
static void pair_by(const struct pairing *pairing, enum key key) {
    const struct profile *profile = pairing->profile;
    struct key_table table = {0};
    for (uint32_t i = 0; i < pairing->comparison->changes.count; i++) {
        const struct change *change = &pairing->comparison->changes.items[i];
        if (pairing->is_taken[i])
            continue;
        bool is_same = trace_has_module_of(profile->trace, change->trace, change->row->function);
        hold(&use_of(&table, key_of(change->trace, change->row, key, is_same))->changes, i);
    }
    ARRAY_EACH(figures, profile->figures) {
        const struct row *row = &profile->rows->list.items[figures->row];
        if (pairing->change_of[figures->row] != NO_INDEX)
            continue;
        bool is_same = was_built_before(pairing, row);
        hold(&use_of(&table, key_of(profile->trace, row, key, is_same))->rows, figures->row);
    }
    ARRAY_EACH(use, table.uses) {
        if (use->changes.count == 1 && use->rows.count == 1) {
            pairing->change_of[use->rows.index] = use->changes.index;
            pairing->is_taken[use->changes.index] = true;
        }
    }
    free(table.uses.items);
    intern_table_free(&table.keys);
}

static void add_figures(struct change *change, enum side side, const struct row_figures *figures) {
    series_add(&change->series[side][GATE_SELF], figures->self_ns);
    series_add(&change->series[side][GATE_TOTAL], figures->total_ns);
    series_add(&change->series[side][GATE_CALLS], is_wait(figures->row) ? 0 : figures->calls);
}

static void add_missed_runs(struct change *change, const size_t *run_counts) {
    for (enum side side = 0; side < SIDES; side++)
        while (change->series[side][GATE_SELF].count < run_counts[side])
            add_figures(change, side, &(struct row_figures){0});
}

void comparison_add(struct comparison *comparison, enum side side, const struct profile *profile) {
    size_t row_count = profile->rows->list.count;
    uint32_t *change_of = allocate_zeroed(row_count, sizeof *change_of);
    for (size_t i = 0; i < row_count; i++)
        change_of[i] = NO_INDEX;
    AUTO_FREE bool *is_taken = allocate_zeroed(comparison->changes.count, sizeof *is_taken);
    for (enum key key = 0; key < KEYS; key++)
        pair_by(&(struct pairing){comparison, profile, change_of, is_taken}, key);

    ARRAY_EACH(figures, profile->figures) {
        if (change_of[figures->row] == NO_INDEX) {
            change_of[figures->row] = (uint32_t)comparison->changes.count;
            ARRAY_PUSH(comparison->changes, (struct change){0});
        }
        struct change *change = &comparison->changes.items[change_of[figures->row]];
        change->trace = profile->trace;
        change->row = &profile->rows->list.items[figures->row];
        change->label = change->row->label;
        change->is_present[side] = true;
        change->is_unresolved |= figures->is_unresolved;
        change->is_estimate[GATE_SELF] |= (figures->estimates & ESTIMATED_SELF) != 0;
        change->is_estimate[GATE_TOTAL] |= (figures->estimates & ESTIMATED_TOTAL) != 0;
        change->lacks_count |=
            is_wait(figures->row) || !has_count(figures->calls, figures->estimates);
        add_figures(change, side, figures);
    }
    comparison->whole.label = "the run";
    comparison->whole.is_present[side] = true;
    add_figures(&comparison->whole, side,
                &(struct row_figures){.calls = profile->calls,
                                      .self_ns = profile->total_ns,
                                      .total_ns = profile->total_ns});
    ARRAY_PUSH(comparison->runs, (struct compared_run){profile->trace, profile->rows, change_of});
    comparison->run_counts[side]++;
    ARRAY_EACH(change, comparison->changes)
        add_missed_runs(change, comparison->run_counts);
}

void comparison_free(struct comparison *comparison) {
    ARRAY_EACH(run, comparison->runs)
        free(run->change_of);
    free(comparison->runs.items);
    free(comparison->changes.items);
}

bool comparison_has_spread(const struct comparison *comparison) {
    return comparison->runs.count > SIDES;
}

bool comparison_ignores(const struct comparison *comparison, const struct change *change,
                        enum gated_figure figure) {
    for (enum side side = 0; side < SIDES; side++)
        if (100 * change->series[side][figure].sum >=
            comparison->ignored_percent * comparison->whole.series[side][figure].sum)
            return false;
    return true;
}

bool comparison_judges(const struct comparison *comparison, const struct change *change,
                       enum gated_figure figure) {
    return change_has_both(change, figure) && !comparison_ignores(comparison, change, figure);
}

size_t comparison_count_judged(const struct comparison *comparison, enum gated_figure figure) {
    size_t count = 1;
    ARRAY_EACH(change, comparison->changes)
        count += comparison_judges(comparison, change, figure);
    return count;
}

const char *change_doubt(const struct change *change, enum gated_figure figure) {
    if (change->is_estimate[figure])
        return ESTIMATE_TEXT;
    return figure == GATE_SELF && change->is_unresolved ? UNRESOLVED_TEXT : NULL;
}

uint64_t change_value(const struct change *change, enum side side, enum gated_figure figure) {
    return series_mean(&change->series[side][figure]);
}

uint64_t change_size(const struct change *change, enum gated_figure figure) {
    uint64_t before = change_value(change, BEFORE, figure),
             after = change_value(change, AFTER, figure);
    return after > before ? after - before : before - after;
}

static int largest_first(const void *first, const void *second, void *context) {
    const struct change *a = *(const struct change *const *)first,
                        *b = *(const struct change *const *)second;
    enum gated_figure figure = *(const enum gated_figure *)context;
    int order = COMPARE(change_size(b, figure), change_size(a, figure));
    order = order ?: COMPARE(change_size(b, GATE_CALLS), change_size(a, GATE_CALLS));
    return order ?: strcmp(a->label, b->label);
}

void change_list_sort(change_list *list, enum gated_figure figure) {
    if (list->count)
        qsort_r(list->items, list->count, sizeof(const struct change *), largest_first, &figure);
}

double change_percent(const struct change *change, enum gated_figure figure) {
    double before = (double)change_value(change, BEFORE, figure),
           after = (double)change_value(change, AFTER, figure);
    return before == after ? 0 : before > 0 ? 100 * (after - before) / before : (double)INFINITY;
}

struct short_text change_spread_text(const struct change *change, enum gated_figure figure) {
    double percent =
        spread_percent(&change->series[BEFORE][figure], &change->series[AFTER][figure]);
    return percent >= 999.5 ? format_short(">999%%")
                            : format_short("±%.*f%%", percent > 0 && percent < 9.95, percent);
}

bool change_stands_out(const struct change *change, enum gated_figure figure, size_t judged_rows) {
    return chance_of_difference(&change->series[BEFORE][figure], &change->series[AFTER][figure]) <
           FALSE_ALARM_CHANCE / (double)judged_rows;
}

struct short_text figure_text(uint64_t value, enum gated_figure figure) {
    return figure == GATE_CALLS ? format_short("%" PRIu64, value) : format_duration(value);
}
