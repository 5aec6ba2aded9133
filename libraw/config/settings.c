#include "libraw/config/settings.h"

#include <signal.h>
#include <unistd.h>

#include "libraw/format/packer.h"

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

// The program may have its own getenv.
const char *setting(const char *name) {
    size_t length = strlen(name);
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return (*variable)[length + 1] ? *variable + length + 1 : NULL;
    return NULL;
}

// Skips plain and no-break spaces, and the carriage return of a file saved on Windows.
static const char *skip_blanks(const char *text) {
    for (;;) {
        if (*text == ' ' || *text == '\t' || *text == '\r' || *text == '\n')
            text++;
        else if (strncmp(text, "\u00a0", 2) == 0)
            text += 2;
        else
            return text;
    }
}

// Returns what follows `word`, which is lower case, at the start of `text`, or NULL.
static const char *skip_word(const char *text, const char *word) {
    for (; *word; text++, word++)
        if (*word != (*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text))
            return NULL;
    return text;
}

static bool is_word(const char *text, const char *word) {
    text = skip_word(text, word);
    return text && !*skip_blanks(text);
}

bool setting_is_on(const char *name) {
    const char *value = skip_blanks(setting(name) ?: "0");
    return !is_word(value, "0") && !is_word(value, "no") && !is_word(value, "off") &&
           !is_word(value, "false");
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

bool parse_size(const char *text, uint64_t *bytes) {
    return parse_quantity(text, size_units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns) {
    return parse_quantity(text, duration_units, ns);
}

int parse_toggle_signal(const char *text) {
    static const struct unit names[] = {
        {"usr1", SIGUSR1}, {"usr2", SIGUSR2},   {"hup", SIGHUP},   {"quit", SIGQUIT},
        {"urg", SIGURG},   {"winch", SIGWINCH}, {"prof", SIGPROF}, {"pwr", SIGPWR},
    };
    static const struct unit plain[] = {{"", 1}, {NULL, 0}};
    text = skip_blanks(text);
    text = skip_word(text, "sig") ?: text;
    uint64_t number = 0;
    if (is_word(text, "rtmin"))
        return SIGRTMIN;
    if (skip_word(text, "rtmin+") && parse_quantity(skip_word(text, "rtmin+"), plain, &number))
        number += (uint64_t)SIGRTMIN;
    else if (!parse_quantity(text, plain, &number))
        number = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is_word(text, names[i].name) || number == names[i].factor)
            return (int)names[i].factor;
    return number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX ? (int)number : 0;
}

static bool needs_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (strchr(" \t\n\"'\\$`&|;<>()*?[]#~!{}", *at))
            return true;
    return !*word;
}

void quote_command(char *command, size_t capacity, const char *words, size_t words_size) {
    size_t used = strlen(command);
    struct packer text = packer_over(command + used, capacity - used - 1);
    for (const char *word = words; word < words + words_size; word += strlen(word) + 1) {
        const char *quote = needs_quotes(word) ? "'" : "";
        pack_text(&text, used || word > words ? " " : "");
        pack_text(&text, quote);
        for (const char *at = word; *at; at++) {
            if (*at == '\'')
                pack_text(&text, "'\\'");
            pack_byte(&text, (uint8_t)*at);
        }
        pack_text(&text, quote);
    }
    *text.at = 0;
}
