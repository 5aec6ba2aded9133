// Every setting of a recording, defined once for its variable and its option of `fprof record`.
// A new one is a field and an id here, and a row in settings.c.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "libraw/config/environment.h"

// What --keep-last DURATION keeps at most, unless it is given a size too.
#define DEFAULT_KEEP_LAST_BYTES (UINT64_C(256) << 20)

// Both are 0 if everything is kept. With a duration there is always a size too.
struct keep_last {
    uint64_t bytes, ns;
};

enum wanted_clock { WANTED_CLOCK_BEST, WANTED_CLOCK_COUNTER, WANTED_CLOCK_MONOTONIC };

// All zero is the default.
struct settings {
    const char *output; // the pattern of the dump's name; points into the environment
    bool is_paused;
    uint64_t max_size;
    struct keep_last keep_last;
    int toggle_signal;
    enum wanted_clock clock_source;
};

enum setting_id {
    SETTING_OUTPUT,
    SETTING_PAUSED,
    SETTING_MAX_SIZE,
    SETTING_KEEP_LAST,
    SETTING_TOGGLE_SIGNAL,
    SETTING_CLOCK_SOURCE,
    SETTING_COUNT,
};

struct setting_spec {
    const char *variable;
    const char *option; // without its dashes; NULL if there is none
    const char *wanted; // what to tell a user whose value is refused: "a size such as 500M"
    // Leaves the settings alone if it refuses the text.
    bool (*parse)(const char *text, struct settings *settings);
};

extern const struct setting_spec setting_specs[SETTING_COUNT];

typedef void setting_refusal(const char *variable, const char *wanted, const char *text);

// Reads every variable. One with a bad value keeps its default, and is passed to `refuse`.
void settings_read(struct settings *settings, setting_refusal *refuse);

// Takes "USR2", "SIGUSR2", "RTMIN+1" or a number. Returns 0 unless the signal can toggle recording.
int parse_toggle_signal(const char *text);
