#include "cli/args/log_time.h"

#include <ctype.h>
#include <time.h>

#include "libraw/config/quantities.h"

#define SECOND_NS UINT64_C(1000000000)

// A smaller number is a duration that lacks its unit.
#define LEAST_SINCE_1970_NS (1000000000 * SECOND_NS)

// For strptime. Day and month as numbers come only after the year, since 01/02 could be either.
static const char *const date_forms[] = {
    "%Y-%m-%dT", // ISO 8601
    "%Y-%m-%d ",
    "%Y/%m/%d ",    // nginx, Go
    "%d/%b/%Y:",    // access logs
    "%d %b %Y ",    // redis
    "%b %d ",       // syslog
    "%a %b %d ",    // date, Apache
    "%a %Y-%m-%d ", // systemd
    "",
};

// Each of these returns what follows the part that it read, or NULL.

static const char *read_fraction(const char *text, uint64_t *ns) {
    if ((*text != '.' && *text != ',') || !isdigit((unsigned char)text[1]))
        return text;
    for (uint64_t worth = SECOND_NS / 10; isdigit((unsigned char)*++text); worth /= 10)
        *ns += worth * (uint64_t)(*text - '0');
    return text;
}

static const char *read_time_of_day(const char *text, uint64_t *ns) {
    struct tm time = {0};
    *ns = 0;
    const char *rest = strptime(text, "%H:%M", &time);
    if (rest && *rest == ':' && (rest = strptime(rest, ":%S", &time)))
        rest = read_fraction(rest, ns);
    if (!rest)
        return NULL;
    rest = skip_blanks(rest);
    bool is_afternoon = skip_word(rest, "pm");
    if ((is_afternoon || skip_word(rest, "am")) && time.tm_hour <= 12) {
        time.tm_hour = time.tm_hour % 12 + 12 * is_afternoon;
        rest += 2;
    }
    *ns += SECOND_NS * (uint64_t)(time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec);
    return rest;
}

// Of the zones' names only UTC's are taken: others, such as CST, have several meanings.
static const char *read_zone(const char *text, struct moment *moment) {
    text = skip_blanks(text);
    const char *name_end = skip_word(text, "utc") ?: skip_word(text, "gmt") ?: skip_word(text, "z");
    struct tm zone = {0};
    const char *offset_end = strptime(name_end ?: text, "%z", &zone);
    moment->has_zone = name_end || offset_end;
    moment->zone_seconds = (int)zone.tm_gmtoff;
    return offset_end ?: name_end ?: text;
}

static bool is_real_date(const struct moment *moment) {
    enum { A_LEAP_YEAR = 2000 };
    struct tm date = {.tm_year = (moment->year ?: A_LEAP_YEAR) - 1900,
                      .tm_mon = moment->month - 1,
                      .tm_mday = moment->day};
    timegm(&date);
    return date.tm_mday == moment->day;
}

static bool parse_clock_time(const char *text, const char *date_form, struct moment *moment) {
    struct tm date = {.tm_year = -1900};
    *moment = (struct moment){.kind = MOMENT_TIME_OF_DAY};
    const char *rest = strptime(text + (*text == '['), date_form, &date);
    if (!rest || !(rest = read_time_of_day(rest, &moment->ns)))
        return false;
    rest = skip_blanks(read_zone(rest, moment));
    if (date.tm_mday && date.tm_year == -1900)
        rest = strptime(rest, "%Y", &date) ?: rest;
    moment->year = date.tm_year + 1900;
    moment->month = date.tm_mday ? date.tm_mon + 1 : 0;
    moment->day = date.tm_mday;
    return !rest[*rest == ']'] && (!moment->day || is_real_date(moment));
}

bool parse_moment(const char *text, struct moment *moment) {
    const char *after_minus = skip_word(text, "-") ?: skip_word(text, "\u2212");
    *moment = (struct moment){!*text        ? MOMENT_OPEN
                              : after_minus ? MOMENT_BEFORE_END
                                            : MOMENT_AFTER_START};
    if (!*text || parse_duration(after_minus ?: text, &moment->ns))
        return true;
    moment->kind = MOMENT_SINCE_1970;
    AUTO_FREE char *seconds = format_text("%ss", text + (*text == '@'));
    if (isdigit((unsigned char)text[strlen(text) - 1]) && parse_duration(seconds, &moment->ns))
        return moment->ns >= LEAST_SINCE_1970_NS;
    for (size_t i = 0; i < COUNT_OF(date_forms); i++)
        if (parse_clock_time(text, date_forms[i], moment))
            return true;
    return false;
}
