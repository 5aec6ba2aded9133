#include "libfmt/text/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct short_text format_short(const char *format, ...) {
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static struct short_text three_digits(uint64_t count, const char *const *units) {
    if (count < 1000)
        return format_short("%" PRIu64 "%s", count, *units);
    double value = (double)count;
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return format_short("%.*f%s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, *units);
}

struct short_text format_duration(uint64_t ns) {
    return three_digits(ns, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct short_text format_size(uint64_t bytes) {
    return three_digits(bytes, (const char *const[]){" bytes", " kB", " MB", " GB", " TB", NULL});
}

struct short_text format_moment(uint64_t ns) {
    return format_short("%" PRIu64 ".%09" PRIu64 "s", ns / 1000000000, ns % 1000000000);
}

struct short_text format_percent(uint64_t part, uint64_t whole) {
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    return format_short("%.*f%%", percent < 99.95, percent);
}

struct short_text format_count(uint64_t count, const char *noun) {
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return format_short("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : plural);
}

struct short_text format_real(double value) {
    struct short_text brief = format_short("%.15g", value);
    return strtod(brief.text, NULL) == value ? brief : format_short("%.17g", value);
}

char *put_decimal(char *to, uint64_t value, int digits) {
    char reversed[20];
    int count = 0;
    for (; value || count < digits; value /= 10)
        reversed[count++] = (char)('0' + value % 10);
    while (count)
        *to++ = reversed[--count];
    return to;
}

struct short_text format_estimate(uint64_t ns, bool is_estimate) {
    return format_short("%s%s", is_estimate ? "~" : "", format_duration(ns).text);
}
