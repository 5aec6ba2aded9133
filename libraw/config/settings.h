// Values that mean the same as an option of the command line and as a variable of the runtime.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An environment variable, or NULL if it is unset or empty.
const char *setting(const char *name);

// Whether a variable is set to anything but 0, no, off or false.
bool setting_is_on(const char *name);

// What to tell a user whose value does not parse.
#define WANTED_SIZE "a size such as 500M"
#define WANTED_SIGNAL "a signal such as USR2"

// Takes "2G", "1.5 MiB", "800kb" or a count of bytes. Every prefix is a power of 1,024, but for
// "kB", "MB" and "GB". Like the next, it leaves the value alone on failure.
bool parse_size(const char *text, uint64_t *bytes);

// Takes "1ms", "1.5 ms", "10us", "10µs" and so on. Only 0 needs no unit.
bool parse_duration(const char *text, uint64_t *ns);

// Takes "USR2", "SIGUSR2", "RTMIN+1" or a number. Returns 0 unless the signal can toggle recording.
int parse_toggle_signal(const char *text);

// Appends the words to a string as a shell would need them typed, cutting what does not fit.
void quote_command(char *command, size_t capacity, const char *words, size_t words_size);
