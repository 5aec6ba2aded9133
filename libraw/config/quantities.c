#include "libraw/config/quantities.h"

#include <string.h>

struct unit {
    const char *name;
    uint64_t factor;
};

#define KIB UINT64_C(1024)
#define KB UINT64_C(1000)

static const struct unit size_units[] = {
    {"", 1},
    {"b", 1},
    {"k", KIB},
    {"kib", KIB},
    {"kb", KB},
    {"m", KIB << 10},
    {"mib", KIB << 10},
    {"mb", KB *KB},
    {"g", KIB << 20},
    {"gib", KIB << 20},
    {"gb", KB *KB *KB},
    {"t", KIB << 30},
    {"tib", KIB << 30},
    {"tb", KB *KB *KB *KB},
    {NULL, 0},
};

static const struct unit duration_units[] = {
    {"ns", 1},           {"us", 1000},         {"\u00b5s", 1000},
    {"\u03bcs", 1000},   {"ms", 1000000},      {"s", 1000000000},
    {"sec", 1000000000}, {"min", 60000000000}, {"h", 3600000000000},
    {NULL, 0},
};

const char *skip_blanks(const char *text) {
    for (;;) {
        if (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
            text++;
        else if (strncmp(text, "\u00a0", 2) == 0)
            text += 2;
        else
            return text;
    }
}

const char *skip_word(const char *text, const char *word) {
    for (; *word; text++, word++)
        if (*word != (*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text))
            return NULL;
    return text;
}

bool is_word(const char *text, const char *word) {
    text = skip_word(text, word);
    return text && !*skip_blanks(text);
}

static bool parse_quantity(const char *text, const struct unit *units, uint64_t *value) {
    unsigned __int128 digits = 0, divisor = 1;
    int digit_count = 0;
    bool in_fraction = false;
    for (text = skip_blanks(text); digit_count < 24; text++) {
        if (*text == '.' && !in_fraction) {
            in_fraction = true;
        } else if (*text >= '0' && *text <= '9') {
            digits = digits * 10 + (unsigned)(*text - '0');
            divisor *= in_fraction ? 10 : 1;
            digit_count++;
        } else {
            break;
        }
    }
    text = skip_blanks(text);
    while (units->name && !is_word(text, units->name))
        units++;
    if (!digit_count || (!units->name && (digits || *text)))
        return false;
    unsigned __int128 scaled = (digits * units->factor + divisor / 2) / divisor;
    if (scaled > INT64_MAX)
        return false;
    *value = (uint64_t)scaled;
    return true;
}

bool parse_number(const char *text, uint64_t *number) {
    static const struct unit no_units[] = {{"", 1}, {NULL, 0}};
    return parse_quantity(text, no_units, number);
}

bool parse_size(const char *text, uint64_t *bytes) {
    return parse_quantity(text, size_units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns) {
    return parse_quantity(text, duration_units, ns);
}
