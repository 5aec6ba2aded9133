#include "libfmt/query/moment.h"

#include <time.h>

#include "libfmt/text/units.h"

#define SECOND_NS INT64_C(1000000000)
#define HOUR_NS (3600 * SECOND_NS)

// In ns from the start of the run; a moment may lie centuries before it.
typedef __int128 offset;

struct run_span {
    uint64_t origin_ns, duration_ns;
};

// Takes what the moment leaves out of its date from the start of the run, plus `step` days, or
// years if only the year is left out.
static offset on_calendar(const struct moment *moment, struct run_span run, int step) {
    time_t start = (time_t)(run.origin_ns / SECOND_NS) + moment->zone_seconds;
    struct tm date;
    (moment->has_zone ? gmtime_r : localtime_r)(&start, &date);
    int seconds = (int)(moment->ns / SECOND_NS);
    struct tm time = {
        .tm_year = moment->year ? moment->year - 1900 : date.tm_year + (moment->day ? step : 0),
        .tm_mon = moment->day ? moment->month - 1 : date.tm_mon,
        .tm_mday = moment->day ?: date.tm_mday + step,
        .tm_hour = seconds / 3600,
        .tm_min = seconds / 60 % 60,
        .tm_sec = seconds % 60,
        .tm_isdst = -1,
    };
    offset whole = moment->has_zone ? timegm(&time) - moment->zone_seconds : mktime(&time);
    return whole * SECOND_NS + moment->ns % SECOND_NS - run.origin_ns;
}

static offset distance_from_run(offset at, struct run_span run) {
    return at < 0 ? -at : at > run.duration_ns ? at - run.duration_ns : 0;
}

// Returns false if both are in the run.
static bool take_nearer(offset *at, offset other, struct run_span run) {
    offset distance = distance_from_run(*at, run), other_distance = distance_from_run(other, run);
    *at = other_distance < distance ? other : *at;
    return distance || other_distance;
}

static int local_hour(offset at, struct run_span run) {
    time_t seconds = (time_t)((at + run.origin_ns) / SECOND_NS);
    return localtime_r(&seconds, &(struct tm){0})->tm_hour;
}

// Returns false if the moment could be either of two in the run.
static bool locate(const struct moment *moment, struct run_span run, offset *at) {
    switch (moment->kind) {
    case MOMENT_OPEN:
        return true;
    case MOMENT_AFTER_START:
        *at = moment->ns;
        return true;
    case MOMENT_BEFORE_END:
        *at = (offset)run.duration_ns - moment->ns;
        return true;
    case MOMENT_SINCE_1970:
        *at = (offset)moment->ns - run.origin_ns;
        return true;
    case MOMENT_TIME_OF_DAY:
        break;
    }
    *at = on_calendar(moment, run, -1);
    for (int step = 0; !moment->year && step <= 2; step++)
        if (!take_nearer(at, on_calendar(moment, run, step), run))
            return false;
    // When summer time ends, an hour of local time comes twice.
    offset found = *at;
    for (offset other = found - HOUR_NS; other <= found + HOUR_NS; other += (offset)2 * HOUR_NS)
        if (!moment->has_zone && local_hour(other, run) == local_hour(found, run))
            return take_nearer(at, other, run);
    return true;
}

static struct short_text format_local_time(uint64_t ns) {
    struct short_text result;
    time_t seconds = (time_t)(ns / SECOND_NS);
    strftime(result.text, sizeof result.text, "%F %T %z", localtime_r(&seconds, &(struct tm){0}));
    return result;
}

static bool is_on_clock(const struct moment *moment) {
    return moment->kind == MOMENT_SINCE_1970 || moment->kind == MOMENT_TIME_OF_DAY;
}

// In "Dec 26 14:03:07..14:03:09 UTC", the date and the zone are meant for both ends.
static void share_date_and_zone(struct moment *from, struct moment *to) {
    if (from->kind != MOMENT_TIME_OF_DAY || to->kind != MOMENT_TIME_OF_DAY)
        return;
    if (from->has_zone != to->has_zone) {
        from->zone_seconds = to->zone_seconds = (from->has_zone ? from : to)->zone_seconds;
        from->has_zone = to->has_zone = true;
    }
    if (from->day && !to->day) {
        to->year = from->year;
        to->month = from->month;
        to->day = from->day + (to->ns < from->ns); // past midnight
    }
}

static uint64_t clamped(offset at) {
    return at < 0 ? 0 : at > UINT64_MAX ? UINT64_MAX : (uint64_t)at;
}

bool period_resolve(const struct period *period, uint64_t origin_ns, uint64_t duration_ns,
                    uint64_t *from_ns, uint64_t *to_ns, struct messages *messages) {
    struct moment first = period->from, last = period->to;
    share_date_and_zone(&first, &last);
    struct run_span run = {origin_ns, duration_ns};
    offset from = -(offset)UINT64_MAX, to = UINT64_MAX;
    bool is_clear = locate(&first, run, &from) && locate(&last, run, &to);
    *from_ns = clamped(from);
    *to_ns = clamped(to);
    AUTO_FREE char *span =
        format_text("the run went from %s to %s", format_local_time(origin_ns).text,
                    format_local_time(origin_ns + duration_ns).text);
    if (!is_clear)
        return fail(messages, "--time could mean two moments; add the date or the zone: %s", span);
    if (from >= to)
        return fail(messages, "--time ends before it starts: %s, which is %s", span,
                    format_duration(duration_ns).text);
    if ((is_on_clock(&last) && to < 0) || (is_on_clock(&first) && from > duration_ns))
        warn_user(messages, "--time misses the run; check its time zone: %s", span);
    return true;
}
