#include "libfmt/symbols/rows.h"

#include "libfmt/symbols/labels.h"
#include "libfmt/text/text.h"

struct builder {
    struct rows *rows;
    const struct dump *dump;
    struct symbols *symbols;
    enum name_style style;
    struct intern_table keys;
    struct index_map hooked; // from a module and a symbol to a function with hooks
    struct index_map skipped_symbols;
};

static uint32_t key_index(struct builder *builder, char *key) {
    uint32_t index = intern_text_index(&builder->keys, key);
    free(key);
    return index;
}

static void add_row(struct builder *builder, uint32_t function, const char *name,
                    const char *suffix) {
    AUTO_FREE char *joined = format_text("%s%s", *name ? name : "\"\"", suffix);
    AUTO_FREE char *clean = text_clean(joined);
    const char *text = intern_text(&builder->rows->texts, clean);
    ARRAY_PUSH(builder->rows->list, (struct row){function, 0, text, text, false});
}

static bool merges_instances(const struct builder *builder, const struct names *names) {
    return builder->style == NAMES_SHORT && names->is_template;
}

static bool is_only_sampled(const struct function *function) {
    return function->is_sampled && !function->skipped;
}

static void find_hooked(struct builder *builder) {
    for (uint32_t i = 0; i < builder->dump->functions.count; i++) {
        const struct function *function = &builder->dump->functions.items[i];
        uintptr_t symbol = (uintptr_t)symbols_names(builder->symbols, i)->raw;
        if (!is_only_sampled(function))
            index_map_add(&builder->hooked, function->module, symbol, i);
        if (function->skipped)
            index_map_add(&builder->skipped_symbols, 0, symbol, i);
    }
}

// A sample inside a function that has hooks, or in its .cold part, stands for that function.
static uint32_t resolve_sample(struct builder *builder, uint32_t index) {
    const struct function *function = &builder->dump->functions.items[index];
    uint32_t hooked = index_map_get(&builder->hooked, function->module,
                                    (uintptr_t)symbols_names(builder->symbols, index)->raw);
    return is_only_sampled(function) && hooked != NO_INDEX ? hooked : index;
}

// Functions of one family share a row if they also share their place in the source. Those that
// have no count stay apart from those that have, or the row's count would be of only a part.
static uint32_t family_of(struct builder *builder, uint32_t index) {
    const struct function *function = &builder->dump->functions.items[index];
    const struct names *names = symbols_names(builder->symbols, index);
    bool is_instance = merges_instances(builder, names);
    if (function->kind != FUNCTION_CODE)
        return key_index(builder, format_text("alone %u", index));
    if (is_only_sampled(function))
        return key_index(builder,
                         format_text("sampled %u %d %s", function->module, names->is_deleting,
                                     is_instance ? names->brief : names->raw));
    if (!is_instance)
        return key_index(builder, format_text("symbol %s", names->raw));
    bool is_skipped =
        index_map_get(&builder->skipped_symbols, 0, (uintptr_t)names->raw) != NO_INDEX;
    return key_index(
        builder, format_text("template %d %d %s", is_skipped, names->is_deleting, names->brief));
}

static bool is_header(const char *path) {
    const char *extension = strrchr(path_name(path), '.'); // .h, .hpp, .inl, .tcc and the like
    return !extension || strchr("hHit", extension[1]);
}

// What the members of a family must have in common to share a row. Two modules that were built from
// one source file are two things, unlike their copies of a header's function.
static uint32_t place_of(struct builder *builder, uint32_t index) {
    if (is_only_sampled(&builder->dump->functions.items[index]))
        return 0;
    struct place place = symbols_place(builder->symbols, index);
    bool is_instance = merges_instances(builder, symbols_names(builder->symbols, index));
    if (!place.file)
        return key_index(builder, format_text("nowhere %u", is_instance ? NO_INDEX : index));
    uint32_t module = is_instance || is_header(place.file)
                          ? NO_INDEX
                          : builder->dump->functions.items[index].module;
    return key_index(builder, format_text("place %u %u %s", module, place.line, place.file));
}

// The clones of a function are placed by its declaration, where there is one. A lambda has none,
// nor has anything without DWARF. Then the clones in a module go with the original, unless a clone
// or the original comes twice: those are namesakes, and nothing tells whose the others are.
// Returns, for each function, the one that stands for it. The caller frees it.
static uint32_t *find_originals(struct builder *builder) {
    const struct function *functions = builder->dump->functions.items;
    uint32_t count = (uint32_t)builder->dump->functions.count;
    uint32_t *originals = allocate_zeroed(count, sizeof *originals);
    AUTO_FREE bool *has_namesakes = allocate_zeroed(count, sizeof *has_namesakes);
    struct index_map by_symbol = {0}, by_clone = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct names *names = symbols_names(builder->symbols, i);
        uint32_t first =
            is_only_sampled(&functions[i])
                ? i
                : index_map_add(&by_symbol, functions[i].module, (uintptr_t)names->raw, i);
        has_namesakes[first] |= index_map_add(&by_clone, first, names->clone, i) != i;
        originals[i] = first;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct names *names = symbols_names(builder->symbols, i);
        uint32_t first = originals[i], original = index_map_get(&by_clone, first, 0);
        originals[i] = original == NO_INDEX ? first : original;
        if (!names->clone || originals[i] == i || has_namesakes[first] ||
            (symbols_place(builder->symbols, i).file && !strstr(names->brief, "{lambda")))
            originals[i] = i;
    }
    index_map_free(&by_symbol);
    index_map_free(&by_clone);
    return originals;
}

static void group_functions(struct builder *builder) {
    struct rows *rows = builder->rows;
    uint32_t count = (uint32_t)builder->dump->functions.count;
    AUTO_FREE uint32_t *families = allocate_zeroed(count, sizeof *families);
    AUTO_FREE uint32_t *family_sizes = allocate_zeroed(count, sizeof *family_sizes);
    find_hooked(builder);
    for (uint32_t i = 0; i < count; i++)
        family_sizes[families[i] = family_of(builder, resolve_sample(builder, i))]++;

    AUTO_FREE uint32_t *originals = find_originals(builder);
    struct index_map rows_by_place = {0}, instances = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct names *names = symbols_names(builder->symbols, i);
        uint32_t resolved = resolve_sample(builder, i);
        // Only a family of several is worth reading DWARF for.
        uint32_t where = family_sizes[families[i]] > 1 ? place_of(builder, originals[resolved]) : 0;
        uint32_t row = rows->row_of[i] =
            index_map_add(&rows_by_place, families[i], where, (uint32_t)rows->list.count);
        if (row == rows->list.count)
            add_row(builder, i,
                    builder->style == NAMES_SHORT  ? names->brief
                    : builder->style == NAMES_FULL ? names->full
                                                   : names->raw,
                    names->is_deleting && builder->style != NAMES_RAW ? " [deleting]" : "");
        const struct function *function = &builder->dump->functions.items[resolved];
        rows->list.items[row].is_untraced |= function->is_sampled || function->skipped;
        rows->list.items[row].instances +=
            index_map_add(&instances, row, (uintptr_t)names->raw, i) == i;
    }
    index_map_free(&rows_by_place);
    index_map_free(&instances);
    labels_tell_apart(rows, builder->dump, builder->symbols, builder->style);
}

static void group_by_place(struct builder *builder, enum row_kind kind) {
    for (uint32_t i = 0; i < builder->dump->functions.count; i++) {
        const struct function *function = &builder->dump->functions.items[i];
        const char *name = function->kind == FUNCTION_PSEUDO ? function->name
                           : function->kind == FUNCTION_SPAN ? "[spans]"
                           : kind == ROWS_OF_FILES ? symbols_place(builder->symbols, i).file ?: "[unknown file]"
                                                   : symbols_module(builder->symbols, i) ?: "[unknown module]";
        builder->rows->row_of[i] = key_index(builder, format_text("%d %s", function->kind, name));
        if (builder->rows->row_of[i] == builder->rows->list.count)
            add_row(builder, i, name, "");
    }
}

void rows_build(struct rows *rows, const struct dump *dump, struct symbols *symbols,
                enum row_kind kind, enum name_style style) {
    *rows = (struct rows){.row_of = allocate_zeroed(dump->functions.count, sizeof *rows->row_of)};
    struct builder builder = {.rows = rows, .dump = dump, .symbols = symbols, .style = style};
    if (kind == ROWS_OF_FUNCTIONS)
        group_functions(&builder);
    else
        group_by_place(&builder, kind);
    intern_table_free(&builder.keys);
    index_map_free(&builder.hooked);
    index_map_free(&builder.skipped_symbols);
}

void rows_free(struct rows *rows) {
    free(rows->row_of);
    free(rows->list.items);
    intern_table_free(&rows->texts);
    *rows = (struct rows){0};
}

char *row_title(const struct row *row) {
    return row->instances > 1 ? format_text("%s ×%u", row->label, row->instances)
                              : copy_text(row->label);
}
