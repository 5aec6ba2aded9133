#include "libfmt/symbols/aliases.h"

#include <ctype.h>
#include <gelf.h>

#include "libfmt/symbols/sections.h"
#include "libfmt/symbols/symbol_parts.h"
#include "libfmt/text/text.h"

struct reduction {
    bool linker_merges;
    struct intern_table *texts;
    struct intern_table passed_over; // aliases that were not chosen
    text_array chosen;               // for each of those
};

static bool mentions(const Elf_Data *data, const char *word) {
    return data && data->d_buf && memmem(data->d_buf, data->d_size, word, strlen(word));
}

bool linker_merges_functions(Elf *elf) {
    for (struct section section = {0}; next_section(elf, &section);) {
        const Elf_Data *comment =
            strcmp(section.name, ".comment") == 0 ? elf_getdata(section.handle, NULL) : NULL;
        if (strcmp(section.name, ".note.gnu.gold-version") == 0 || mentions(comment, "Linker: ") ||
            mentions(comment, "mold "))
            return true;
    }
    return false;
}

static int rank_of(const struct code_symbol *symbol) {
    return symbol->binding == STB_GLOBAL ? 0 : symbol->binding == STB_LOCAL ? 2 : 1;
}

// A fixed rule decides, rather than the order of the table.
static bool is_plainer(const struct code_symbol *a, const struct code_symbol *b) {
    return (COMPARE(rank_of(a), rank_of(b))
                ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
                   ?: COMPARE(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name)) < 0;
}

// Also true of the variants of a constructor or destructor, which differ in the digit after C or D.
static bool is_same_function(const char *name, const char *other) {
    size_t length = symbol_parts(name).function_length, at = 0;
    if (length != symbol_parts(other).function_length)
        return false;
    while (at < length && name[at] == other[at])
        at++;
    return at == length || (at > 2 && is_mangled(name) && isdigit((unsigned char)name[at]) &&
                            (strchr("CD", name[at - 1]) || strncmp(name + at - 2, "CI", 2) == 0) &&
                            memcmp(name + at + 1, other + at + 1, length - at - 1) == 0);
}

// Only C names are given aliases on purpose: for export, or with the underscores that libraries
// keep for themselves. Without the linker's help, gcc merges only the static C functions.
static bool may_be_merged(const struct reduction *reduction, const struct code_symbol *symbol,
                          const struct code_symbol *plainest) {
    if (is_mangled(symbol->name))
        return true;
    return !starts_with(symbol->name, "__") &&
           (reduction->linker_merges || plainest->binding == STB_LOCAL);
}

static const char *name_of_group(struct reduction *reduction, const struct code_symbol *group,
                                 size_t count) {
    const struct code_symbol *plainest = group;
    for (size_t i = 1; i < count; i++)
        if (is_plainer(&group[i], plainest))
            plainest = &group[i];
    const char *chosen = intern_text(reduction->texts, plainest->name), *previous = chosen;

    byte_array joined = {0};
    for (const struct code_symbol *symbol = group; count > 1 && symbol < group + count; symbol++) {
        if (is_same_function(symbol->name, chosen)) {
            if (symbol != plainest && is_mangled(symbol->name) &&
                intern_text_index(&reduction->passed_over, symbol->name) == reduction->chosen.count)
                ARRAY_PUSH(reduction->chosen, chosen);
        } else if (may_be_merged(reduction, symbol, plainest) &&
                   !is_same_function(symbol->name, previous)) {
            bytes_append(&joined, MERGED_SEPARATOR, strlen(MERGED_SEPARATOR));
            bytes_append(&joined, symbol->name, strlen(symbol->name));
            previous = symbol->name;
        }
    }
    AUTO_FREE char *all =
        joined.count ? format_text("%s%.*s", chosen, (int)joined.count, joined.items) : NULL;
    free(joined.items);
    return all ? intern_text(reduction->texts, all) : chosen;
}

// gcc names a constructor's clones after the variant that is passed over. They must follow the
// chosen one, or they would not be known for its clones.
static void rename_clones(struct reduction *reduction, symbol_array *symbols) {
    ARRAY_EACH(symbol, *symbols) {
        size_t length = strcspn(symbol->name, ".");
        uint32_t alias = symbol->name[length]
                             ? intern_find(&reduction->passed_over, symbol->name, length)
                             : NO_INDEX;
        if (alias < reduction->chosen.count) {
            AUTO_FREE char *name =
                format_text("%s%s", reduction->chosen.items[alias], symbol->name + length);
            symbol->name = intern_text(reduction->texts, name);
        }
    }
}

void aliases_reduce(symbol_array *symbols, bool linker_merges, struct intern_table *texts) {
    struct reduction reduction = {linker_merges, texts};
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < symbols->count; start = end) {
        struct code_symbol one = symbols->items[start];
        for (; end < symbols->count && symbols->items[end].address == one.address; end++)
            one.size = MAXIMUM(one.size, symbols->items[end].size);
        one.name = name_of_group(&reduction, symbols->items + start, end - start);
        symbols->items[kept++] = one;
    }
    symbols->count = kept;
    rename_clones(&reduction, symbols);
    intern_table_free(&reduction.passed_over);
    free(reduction.chosen.items);
}
