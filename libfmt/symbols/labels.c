#include "libfmt/symbols/labels.h"

#include <inttypes.h>

#include "libfmt/text/text.h"

// Longer parameter lists would push the name itself out of a table.
enum { MAX_PARAMETER_BYTES = 32 };

// In order of preference.
enum qualifier {
    BY_KIND,
    BY_SHORT_PARAMETERS,
    BY_VARIANT,
    BY_FILE,
    BY_MODULE,
    BY_LINE,
    BY_PARAMETERS,
    BY_FILE_PATH,
    BY_MODULE_PATH,
    BY_ADDRESS,
    BY_NUMBER,
};

struct labeler {
    struct rows *rows;
    const struct dump *dump;
    struct symbols *symbols;
    enum name_style style;
    struct index_map complete; // the signatures of the rows that are not a variant for a base
};

// Returns NULL if the row has nothing of the kind.
static char *suffix_for(const struct labeler *labeler, const struct row *row,
                        enum qualifier qualifier) {
    const struct function *function = &labeler->dump->functions.items[row->function];
    const char *module = symbols_module(labeler->symbols, row->function);
    const struct names *names = symbols_names(labeler->symbols, row->function);
    const char *parameters = names->parameters;
    bool has_parameters = labeler->style == NAMES_SHORT && row->instances == 1;
    struct place place = {0};
    if (qualifier == BY_FILE || qualifier == BY_LINE || qualifier == BY_FILE_PATH)
        place = symbols_place(labeler->symbols, row->function);
    switch (qualifier) {
    case BY_KIND:
        if (function->kind == FUNCTION_SPAN)
            return format_text(" (%s)", *function->category ? function->category : "span");
        if (row->is_untraced)
            return copy_text(" (not traced)");
        return copy_text(row->function == FUNCTION_ROOT ? " (of all threads)" : "");
    case BY_SHORT_PARAMETERS:
        return has_parameters && strlen(parameters) <= MAX_PARAMETER_BYTES ? copy_text(parameters)
                                                                           : NULL;
    case BY_VARIANT:
        return copy_text(
            names->is_for_base && labeler->style != NAMES_RAW &&
                    index_map_get(&labeler->complete, 0, (uintptr_t)names->signature) != NO_INDEX
                ? " [base]"
                : "");
    case BY_PARAMETERS:
        return has_parameters ? copy_text(parameters) : NULL;
    case BY_FILE:
        return place.file ? format_text(" (%s)", path_name(place.file)) : NULL;
    case BY_LINE:
        return place.file ? format_text(" (%s:%u)", path_name(place.file), place.line) : NULL;
    case BY_FILE_PATH:
        return place.file ? format_text(" (%s:%u)", place.file, place.line) : NULL;
    case BY_MODULE:
        return module ? format_text(" (%s)", path_name(module)) : NULL;
    case BY_MODULE_PATH:
        return module ? format_text(" (%s)", module) : NULL;
    case BY_ADDRESS:
        return module ? format_text(" (%s+0x%" PRIx64 ")", path_name(module), function->address)
                      : NULL;
    default:
        return format_text(" (#%td)", row - labeler->rows->list.items);
    }
}

// Labels the rows if every one has the qualifier and there are at least `wanted` different ones.
static bool try_qualifier(const struct labeler *labeler, struct row **group, size_t count,
                          enum qualifier qualifier, size_t wanted) {
    struct intern_table suffixes = {0};
    AUTO_FREE const char **chosen = allocate_zeroed(count, sizeof *chosen);
    size_t done = 0;
    for (; done < count; done++) {
        AUTO_FREE char *suffix = suffix_for(labeler, group[done], qualifier);
        if (!suffix)
            break;
        AUTO_FREE char *clean = text_clean(suffix);
        chosen[done] = intern_text(&suffixes, clean);
    }
    bool fits = done == count && suffixes.entries.count >= wanted;
    for (size_t i = 0; fits && i < count; i++) {
        AUTO_FREE char *label = format_text("%s%s", group[i]->label, chosen[i]);
        group[i]->label = intern_text(&labeler->rows->texts, label);
    }
    intern_table_free(&suffixes);
    return fits;
}

// Labels are interned, so equal ones have one address.
static int by_label(const void *a, const void *b) {
    return COMPARE((uintptr_t)(*(struct row *const *)a)->label,
                   (uintptr_t)(*(struct row *const *)b)->label);
}

// A place applies only if it settles the matter; the others as soon as they help at all.
static void qualify_clashes(const struct labeler *labeler, struct row **rows, size_t count,
                            enum qualifier first) {
    qsort(rows, count, sizeof(struct row *), by_label);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && rows[end]->label == rows[start]->label)
            end++;
        size_t size = end - start;
        if (size > 1 && first < BY_FILE)
            try_qualifier(labeler, rows + start, size, first, 2);
        else if (size > 1)
            for (enum qualifier next = first;
                 !try_qualifier(labeler, rows + start, size, next, size);)
                next++;
    }
}

void labels_tell_apart(struct rows *rows, const struct dump *dump, struct symbols *symbols,
                       enum name_style style) {
    struct labeler labeler = {rows, dump, symbols, style};
    AUTO_FREE struct row **order = allocate_zeroed(rows->list.count, sizeof(struct row *));
    for (size_t i = 0; i < rows->list.count; i++) {
        order[i] = &rows->list.items[i];
        const struct names *names = symbols_names(symbols, order[i]->function);
        if (!names->is_for_base && !names->is_deleting)
            index_map_add(&labeler.complete, 0, (uintptr_t)names->signature, 0);
    }
    for (enum qualifier first = BY_KIND; first <= BY_FILE; first++)
        qualify_clashes(&labeler, order, rows->list.count, first);
    // A span may be named like a label.
    qualify_clashes(&labeler, order, rows->list.count, BY_NUMBER);
    index_map_free(&labeler.complete);
}
