// Numbers as people read them. Each returns its text by value, for use within one expression.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct short_text {
    char text[48];
};

// Three digits and a unit that the command line takes back: "850ns", "12.3us", "1.50s".
struct short_text format_duration(uint64_t ns);

// The same, after a ~ if it is an estimate.
struct short_text format_estimate(uint64_t ns, bool is_estimate);

// Exact: "1.234567890s".
struct short_text format_moment(uint64_t ns);

struct short_text format_percent(uint64_t part, uint64_t whole);
struct short_text format_size(uint64_t bytes);

// "1 call", "2 calls", "3 processes".
struct short_text format_count(uint64_t count, const char *noun);

// Digits that read back as the same number.
struct short_text format_real(double value);

__attribute__((format(printf, 1, 2))) struct short_text format_short(const char *format, ...);

// For outputs where printf would take most of the time. Writes at least `digits` digits, and
// returns their end.
char *put_decimal(char *to, uint64_t value, int digits);
