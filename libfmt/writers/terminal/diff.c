// Two profiles side by side, matched by name, since addresses change with every build.
#include <inttypes.h>
#include <math.h>

#include "libfmt/query/caveats.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/terminal/summary.h"

enum { BEFORE, AFTER, SIDES, MAX_NAMED_FAILURES = 10 };

const char *const gated_figure_names[GATED_FIGURES] = {"self", "total", "calls"};

struct side {
    struct report *report;
    const struct rows *rows;
    struct profile profile;
    bool *is_matched; // for each of the profile's figures
};

struct change {
    const char *label;
    bool is_present[SIDES];
    uint64_t values[SIDES][GATED_FIGURES];
};

typedef ARRAY(struct change) change_array;

// Surest first; each takes what is left over. A label depends on what namesakes a build has, and
// may hold a line that has moved.
enum key { KEY_SYMBOL_AND_FILE, KEY_LABEL, KEY_NAME_AND_FILE, KEY_NAME, KEYS };

static bool has_module(const struct dump *dump, const struct dump *other, uint32_t function) {
    uint32_t module = other->functions.items[function].module;
    if (module == NO_INDEX)
        return false;
    const struct interned *packed = &other->packed_modules.entries.items[module];
    return intern_find(&dump->packed_modules, packed->bytes, packed->size) != NO_INDEX;
}

static char *key_of(const struct side *side, const struct side *other, size_t index, enum key key) {
    const struct row *row = &side->rows->list.items[side->profile.figures.items[index].row];
    struct symbols *symbols = side->report->symbols;
    const char *name = key == KEY_SYMBOL_AND_FILE ? symbols_names(symbols, row->function)->raw
                       : key == KEY_LABEL         ? row->label
                                                  : row->name;
    // Only a new build can move a function to another file.
    bool may_have_moved = (key == KEY_LABEL || key == KEY_NAME) &&
                          !has_module(&other->report->dump, &side->report->dump, row->function);
    return format_text(
        "%s\n%s", name,
        may_have_moved ? "" : path_name(symbols_place(symbols, row->function).file ?: ""));
}

static void add_to(struct change *change, struct side *sides, size_t side, size_t index) {
    const struct row_figures *figures = &sides[side].profile.figures.items[index];
    sides[side].is_matched[index] = change->is_present[side] = true;
    change->label = sides[side].rows->list.items[figures->row].label;
    change->values[side][GATE_SELF] = figures->self_ns;
    change->values[side][GATE_TOTAL] = figures->total_ns;
    change->values[side][GATE_CALLS] = figures->calls;
}

// Pairs the rows whose key each side has exactly once.
static void match_by(change_array *changes, struct side *sides, enum key key) {
    struct holders {
        size_t counts[SIDES], indices[SIDES];
    };
    struct intern_table keys = {0};
    ARRAY(struct holders) holders = {0};
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].profile.figures.count; i++) {
            if (sides[side].is_matched[i])
                continue;
            AUTO_FREE char *text = key_of(&sides[side], &sides[!side], i, key);
            uint32_t index = intern_text_index(&keys, text);
            if (index >= holders.count)
                ARRAY_PUSH(holders, (struct holders){0});
            holders.items[index].counts[side]++;
            holders.items[index].indices[side] = i;
        }
    }
    ARRAY_EACH(holder, holders) {
        if (holder->counts[BEFORE] == 1 && holder->counts[AFTER] == 1) {
            ARRAY_PUSH(*changes, (struct change){0});
            for (size_t side = 0; side < SIDES; side++)
                add_to(&ARRAY_LAST(*changes), sides, side, holder->indices[side]);
        }
    }
    free(holders.items);
    intern_table_free(&keys);
}

static void match(change_array *changes, struct side *sides) {
    for (enum key key = 0; key < KEYS; key++)
        match_by(changes, sides, key);
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < sides[side].profile.figures.count; i++) {
            if (!sides[side].is_matched[i]) {
                ARRAY_PUSH(*changes, (struct change){0});
                add_to(&ARRAY_LAST(*changes), sides, side, i);
            }
        }
    }
}

static uint64_t size_of_change(const struct change *change, enum gated_figure figure) {
    uint64_t before = change->values[BEFORE][figure], after = change->values[AFTER][figure];
    return after > before ? after - before : before - after;
}

static int largest_first(const void *first, const void *second, void *context) {
    const struct change *a = first, *b = second;
    enum gated_figure figure = *(const enum gated_figure *)context;
    int order = COMPARE(size_of_change(b, figure), size_of_change(a, figure));
    order = order ?: COMPARE(size_of_change(b, GATE_CALLS), size_of_change(a, GATE_CALLS));
    return order ?: strcmp(a->label, b->label);
}

static struct short_text amount(uint64_t value, enum gated_figure figure) {
    return figure == GATE_CALLS ? format_short("%" PRIu64, value) : format_duration(value);
}

static struct short_text difference(const struct change *change, enum gated_figure figure) {
    uint64_t size = size_of_change(change, figure);
    bool grew = change->values[AFTER][figure] > change->values[BEFORE][figure];
    return size ? format_short("%c%s", grew ? '+' : '-', amount(size, figure).text)
                : format_short("0");
}

static double growth_percent(const struct change *change, enum gated_figure figure) {
    double before = (double)change->values[BEFORE][figure],
           after = (double)change->values[AFTER][figure];
    return before == after ? 0 : before > 0 ? 100 * (after - before) / before : (double)INFINITY;
}

static struct short_text growth(const struct change *change, enum gated_figure figure) {
    double percent = growth_percent(change, figure);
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
                       amount(change->values[BEFORE][figure], figure).text,
                       amount(change->values[AFTER][figure], figure).text,
                       growth(change, figure).text);
}

static void put_changes(const struct change *run, const change_array *changes,
                        const struct output_options *options) {
    AUTO_FREE char *total = describe(run, GATE_TOTAL), *calls = describe(run, GATE_CALLS);
    note_put(&options->screen, "%s, %s", total, calls);
    size_t count = MINIMUM(options->max_lines ?: SIZE_MAX, changes->count);
    put_table(changes->items, count, options);
    if (count < changes->count)
        note_put(&options->screen, "… %zu more; -n 0 shows all", changes->count - count);
}

static void check_gate(const struct change *change, const struct gate *gate, size_t *failures,
                       struct messages *messages) {
    if (change->is_present[BEFORE] && change->is_present[AFTER] &&
        growth_percent(change, gate->figure) > gate->percent && ++*failures <= MAX_NAMED_FAILURES)
        warn_user(messages, "%s>%g%% fails: %s went from %s to %s",
                  gated_figure_names[gate->figure], gate->percent, change->label,
                  amount(change->values[BEFORE][gate->figure], gate->figure).text,
                  amount(change->values[AFTER][gate->figure], gate->figure).text);
}

static bool compare(struct side *sides, const struct output_options *options) {
    struct change run = {.label = "the run", .is_present = {true, true}};
    for (size_t side = 0; side < SIDES; side++) {
        run.values[side][GATE_SELF] = run.values[side][GATE_TOTAL] = sides[side].profile.total_ns;
        run.values[side][GATE_CALLS] = sides[side].profile.calls;
    }
    change_array changes = {0};
    match(&changes, sides);
    enum gated_figure order = options->diff_order;
    if (changes.count)
        qsort_r(changes.items, changes.count, sizeof *changes.items, largest_first, &order);
    put_changes(&run, &changes, options);

    struct messages *messages = sides[AFTER].report->messages;
    size_t failures = 0;
    ARRAY_EACH(gate, options->gates) {
        check_gate(&run, gate, &failures, messages);
        ARRAY_EACH(change, changes)
            check_gate(change, gate, &failures, messages);
    }
    if (failures > MAX_NAMED_FAILURES)
        warn_user(messages, "%zu more figures fail", failures - MAX_NAMED_FAILURES);
    free(changes.items);
    return failures > 0;
}

bool write_diff(struct report *before, struct report *after, const struct output_options *options,
                bool *tripped) {
    struct side sides[SIDES] = {{.report = before}, {.report = after}};
    bool built = true;
    for (struct side *side = sides; side < sides + SIDES; side++) {
        side->rows = report_rows(side->report, options->names);
        built &= profile_build(&side->profile, side->report, side->rows, false);
        side->is_matched = allocate_zeroed(side->profile.figures.count, sizeof *side->is_matched);
    }
    *tripped = built && compare(sides, options);
    // A gate that cannot be judged must not pass.
    for (struct side *side = sides; built && options->gates.count && side < sides + SIDES; side++)
        if (!caveats_is_whole(side->report) || !side->profile.figures.count)
            built = fail(after->messages, "--fail-if cannot judge %s: %s",
                         side->report->dump.sources.items[0].name,
                         side->profile.figures.count ? "it is incomplete"
                                                     : "the filters leave no calls");
    for (struct side *side = sides; side < sides + SIDES; side++) {
        profile_free(&side->profile);
        free(side->is_matched);
    }
    return built;
}
