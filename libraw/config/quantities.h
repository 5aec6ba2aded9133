// Words, sizes and durations as people type them: in either case, and with blanks around them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Skips plain and no-break spaces, and the carriage return of a file saved on Windows.
const char *skip_blanks(const char *text);

// Returns what follows `word`, which is lower case, at the start of `text`, or NULL.
const char *skip_word(const char *text, const char *word);

// Whether nothing but blanks follows `word`, which is lower case, at the start of `text`.
bool is_word(const char *text, const char *word);

// Each of these leaves the value alone on failure.
bool parse_number(const char *text, uint64_t *number);

// Takes "2G", "1.5 MiB", "800kb" or a count of bytes. Every prefix is a power of 1,024, but for
// "kB", "MB" and "GB".
bool parse_size(const char *text, uint64_t *bytes);

// Takes "1ms", "1.5 ms", "10us", "10µs" and so on. Only 0 needs no unit.
bool parse_duration(const char *text, uint64_t *ns);
