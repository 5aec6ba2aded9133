#include "libfmt/profile/compare.h"

#include <inttypes.h>
#include <math.h>

#include "libfmt/text/text.h"

const char *const gated_figure_names[GATED_FIGURES] = {"self", "total", "calls"};

struct side {
    const struct profile *profile;
    bool *is_matched; // for each of the profile's figures
};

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
    const struct row *row =
        &side->profile->rows->list.items[side->profile->figures.items[index].row];
    struct symbols *symbols = side->profile->trace->symbols;
    const char *name = key == KEY_SYMBOL_AND_FILE ? symbols_names(symbols, row->function)->raw
                       : key == KEY_LABEL         ? row->label
                                                  : row->name;
    // Only a new build can move a function to another file.
    bool may_have_moved =
        (key == KEY_LABEL || key == KEY_NAME) &&
        !has_module(&other->profile->trace->dump, &side->profile->trace->dump, row->function);
    return format_text(
        "%s\n%s", name,
        may_have_moved ? "" : path_name(symbols_place(symbols, row->function).file ?: ""));
}

static void add_to(struct change *change, struct side *sides, size_t side, size_t index) {
    const struct row_figures *figures = &sides[side].profile->figures.items[index];
    sides[side].is_matched[index] = change->is_present[side] = true;
    change->label = sides[side].profile->rows->list.items[figures->row].label;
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
        for (size_t i = 0; i < sides[side].profile->figures.count; i++) {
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
        for (size_t i = 0; i < sides[side].profile->figures.count; i++) {
            if (!sides[side].is_matched[i]) {
                ARRAY_PUSH(*changes, (struct change){0});
                add_to(&ARRAY_LAST(*changes), sides, side, i);
            }
        }
    }
}

uint64_t change_size(const struct change *change, enum gated_figure figure) {
    uint64_t before = change->values[BEFORE][figure], after = change->values[AFTER][figure];
    return after > before ? after - before : before - after;
}

static int largest_first(const void *first, const void *second, void *context) {
    const struct change *a = first, *b = second;
    enum gated_figure figure = *(const enum gated_figure *)context;
    int order = COMPARE(change_size(b, figure), change_size(a, figure));
    order = order ?: COMPARE(change_size(b, GATE_CALLS), change_size(a, GATE_CALLS));
    return order ?: strcmp(a->label, b->label);
}

double change_percent(const struct change *change, enum gated_figure figure) {
    double before = (double)change->values[BEFORE][figure],
           after = (double)change->values[AFTER][figure];
    return before == after ? 0 : before > 0 ? 100 * (after - before) / before : (double)INFINITY;
}

struct short_text figure_text(uint64_t value, enum gated_figure figure) {
    return figure == GATE_CALLS ? format_short("%" PRIu64, value) : format_duration(value);
}

void comparison_build(struct comparison *comparison, const struct profile *before,
                      const struct profile *after, enum gated_figure order) {
    *comparison = (struct comparison){.run = {.label = "the run", .is_present = {true, true}}};
    struct side sides[SIDES] = {{.profile = before}, {.profile = after}};
    for (size_t side = 0; side < SIDES; side++) {
        const struct profile *profile = sides[side].profile;
        uint64_t *values = comparison->run.values[side];
        values[GATE_SELF] = values[GATE_TOTAL] = profile->total_ns;
        values[GATE_CALLS] = profile->calls;
        sides[side].is_matched = allocate_zeroed(profile->figures.count, sizeof(bool));
    }
    change_array *changes = &comparison->changes;
    match(changes, sides);
    if (changes->count)
        qsort_r(changes->items, changes->count, sizeof *changes->items, largest_first, &order);
    for (size_t side = 0; side < SIDES; side++)
        free(sides[side].is_matched);
}

void comparison_free(struct comparison *comparison) {
    free(comparison->changes.items);
}
