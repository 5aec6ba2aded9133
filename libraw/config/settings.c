#include "libraw/config/settings.h"

#include <signal.h>
#include <string.h>

#include "libraw/config/quantities.h"

enum { LEAST_MAX_SIZE = 8 << 10, LEAST_KEEP_LAST_BYTES = 1000000, MAX_LIMIT_TEXT_BYTES = 64 };

static bool take_output(const char *text, struct settings *settings) {
    settings->output = text;
    return true;
}

static bool take_paused(const char *text, struct settings *settings) {
    text = skip_blanks(text);
    settings->is_paused = !is_word(text, "0") && !is_word(text, "no") && !is_word(text, "off") &&
                          !is_word(text, "false");
    return true;
}

// Tells "0" from a size such as "0.1", which only rounds to 0.
static bool is_zero(const char *text) {
    while (*text && (*text < '1' || *text > '9'))
        text++;
    return !*text;
}

static bool take_max_size(const char *text, struct settings *settings) {
    uint64_t bytes;
    if (!parse_size(text, &bytes) || (bytes ? bytes < LEAST_MAX_SIZE : !is_zero(text)))
        return false;
    settings->max_size = bytes;
    return true;
}

// Takes a size or a duration, unless `limits` has one of that kind already.
static bool take_limit(const char *text, size_t length, struct keep_last *limits) {
    char limit[MAX_LIMIT_TEXT_BYTES] = "";
    if (length >= sizeof limit)
        return false;
    memcpy(limit, text, length);
    uint64_t value;
    if (parse_duration(limit, &value))
        return !limits->ns && (limits->ns = value);
    // "5m" could be five minutes as well as five megabytes.
    const char *m = strchr(limit, 'm');
    if (limits->bytes || (m && is_word(m, "m")) || !parse_size(limit, &limits->bytes))
        return false;
    return limits->bytes >= LEAST_KEEP_LAST_BYTES;
}

static bool take_keep_last(const char *text, struct settings *settings) {
    struct keep_last limits = {0};
    const char *comma = strchr(text, ',');
    if (!is_word(skip_blanks(text), "0")) {
        if (!take_limit(text, comma ? (size_t)(comma - text) : strlen(text), &limits) ||
            (comma && !take_limit(comma + 1, strlen(comma + 1), &limits)))
            return false;
        limits.bytes = limits.bytes ?: DEFAULT_KEEP_LAST_BYTES;
    }
    settings->keep_last = limits;
    return true;
}

int parse_toggle_signal(const char *text) {
    static const struct {
        const char *name;
        int number;
    } names[] = {
        {"usr1", SIGUSR1}, {"usr2", SIGUSR2},   {"hup", SIGHUP},   {"quit", SIGQUIT},
        {"urg", SIGURG},   {"winch", SIGWINCH}, {"prof", SIGPROF}, {"pwr", SIGPWR},
    };
    text = skip_blanks(text);
    text = skip_word(text, "sig") ?: text;
    uint64_t number = 0;
    if (is_word(text, "rtmin"))
        return SIGRTMIN;
    if (skip_word(text, "rtmin+") && parse_number(skip_word(text, "rtmin+"), &number))
        number += (uint64_t)SIGRTMIN;
    else if (!parse_number(text, &number))
        number = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (is_word(text, names[i].name) || number == (uint64_t)names[i].number)
            return names[i].number;
    return number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX ? (int)number : 0;
}

static bool take_toggle_signal(const char *text, struct settings *settings) {
    int number = parse_toggle_signal(text);
    settings->toggle_signal = number ?: settings->toggle_signal;
    return number;
}

static bool take_clock_source(const char *text, struct settings *settings) {
    text = skip_blanks(text);
    bool is_counter = is_word(text, "counter");
    if (!is_counter && !is_word(text, "monotonic"))
        return false;
    settings->clock_source = is_counter ? WANTED_CLOCK_COUNTER : WANTED_CLOCK_MONOTONIC;
    return true;
}

const struct setting_spec setting_specs[SETTING_COUNT] = {
    [SETTING_OUTPUT] = {"FPROF_OUT", "output", "the name of a file", take_output},
    [SETTING_PAUSED] = {"FPROF_PAUSED", "paused", "1 or 0", take_paused},
    [SETTING_MAX_SIZE] = {"FPROF_MAX_SIZE", "max-size", "a size of at least 8K, such as 80M or 2G",
                          take_max_size},
    [SETTING_KEEP_LAST] =
        {"FPROF_KEEP_LAST", "keep-last",
         "a size of at least 1M, a duration or both, such as 500M, 5min or 30s,1G", take_keep_last},
    [SETTING_TOGGLE_SIGNAL] = {"FPROF_TOGGLE_SIGNAL", "toggle-signal",
                               "USR1, USR2, HUP, QUIT, URG, WINCH, PROF, PWR or RTMIN",
                               take_toggle_signal},
    [SETTING_CLOCK_SOURCE] = {"FPROF_CLOCK_SOURCE", NULL, "counter or monotonic",
                              take_clock_source},
};

void settings_read(struct settings *settings, setting_refusal *refuse) {
    *settings = (struct settings){0};
    for (const struct setting_spec *spec = setting_specs; spec < setting_specs + SETTING_COUNT;
         spec++) {
        const char *text = setting(spec->variable);
        if (text && !spec->parse(text, settings))
            refuse(spec->variable, spec->wanted, text);
    }
}
