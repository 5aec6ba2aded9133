#include "libfmt/symbols/symbol_parts.h"

#include <ctype.h>

#include "libfmt/text/text.h"
#include "libraw/base/index_map.h"

enum suffix_kind { RENAMING, CLONE, PART };

static const struct {
    const char *text;
    enum suffix_kind kind;
} suffixes[] = {
    {".lto_priv", RENAMING},   {".llvm", RENAMING},   {".__uniq", RENAMING},
    {".localalias", RENAMING}, {".constprop", CLONE}, {".isra", CLONE},
    {".specialized", CLONE},   {".argprom", CLONE},   {".argelim", CLONE},
    {".retelim", CLONE},       {".part", PART},       {".cold", PART},
};

// gcc's forms, then clang's. A form comes before any that it starts with.
static const struct {
    const char *text, *kind;
} openmp_forms[] = {
    {"._omp_fn", "region"},
    {"._omp_cpyfn", "task copy"},
    {".omp_outlined._debug__", "region body"},
    {".omp_outlined_debug__", "region body"},
    {".omp_outlined.", "region"},
    {".omp_outlined", "region"},
    {".omp_task_entry.", "task"},
    {".omp_task_privates_map.", "task copy"},
    {".omp.reduction.reduction_func", "reduction"},
};

// The length without a last ".123".
static size_t without_number(const char *symbol, size_t length) {
    size_t digits = length;
    while (digits && isdigit((unsigned char)symbol[digits - 1]))
        digits--;
    return digits > 1 && digits < length && symbol[digits - 1] == '.' ? digits - 1 : length;
}

// Looks at the suffix that ends at `length`, and returns where it starts, or `length`.
static size_t read_openmp_suffix(const char *symbol, size_t length, const char **kind) {
    size_t end = without_number(symbol, length);
    for (size_t i = 0; i < COUNT_OF(openmp_forms); i++) {
        if (ends_with(symbol, end, openmp_forms[i].text)) {
            *kind = openmp_forms[i].kind;
            return end - strlen(openmp_forms[i].text);
        }
    }
    return length;
}

static size_t read_added_suffix(const char *symbol, size_t length, struct symbol_parts *parts) {
    size_t end = without_number(symbol, length);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (end <= strlen(suffixes[i].text) || !ends_with(symbol, end, suffixes[i].text))
            continue;
        end -= strlen(suffixes[i].text);
        if (suffixes[i].kind != RENAMING)
            parts->clone = (parts->clone * 31 + (unsigned)hash_of(symbol + end, length - end)) | 1;
        parts->is_part |= suffixes[i].kind == PART;
        break;
    }
    return end;
}

struct symbol_parts symbol_parts(const char *symbol) {
    struct symbol_parts parts = {0};
    size_t length = strcspn(symbol, "@") ?: strlen(symbol);
    for (size_t before = 0; length != before;) {
        parts.source_length = read_openmp_suffix(symbol, before = length, &parts.openmp);
        if (!parts.openmp)
            length = read_added_suffix(symbol, length, &parts);
    }
    parts.function_length = length;
    if (!parts.openmp)
        return parts;
    size_t number = without_number(symbol, length);
    parts.openmp_number = number < length ? (unsigned)strtoul(symbol + number + 1, NULL, 10) : 0;
    // The region may be in another region, or in a clone.
    for (size_t before = 0; parts.source_length != before;) {
        before = parts.source_length;
        size_t shorter = read_openmp_suffix(symbol, before, &(const char *){NULL});
        parts.source_length = shorter < before
                                  ? shorter
                                  : read_added_suffix(symbol, before, &(struct symbol_parts){0});
    }
    return parts;
}
