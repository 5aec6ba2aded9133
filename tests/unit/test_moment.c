// Times of day in runs that no test can wait for: over new year, a change of clocks, or many days.
#include <time.h>

#include "libfmt/query/moment.h"
#include "tests/unit/unit.h"

#define SECOND UINT64_C(1000000000)
#define HOUR (3600 * SECOND)
#define REFUSED UINT64_MAX

// From date -u -d ... +%s.
#define DEC_31_2025_23H_UTC (1767222000 * SECOND)
#define MAR_29_2026_00H_UTC (1774742400 * SECOND) // an hour before Europe's clocks go forward
#define OCT_25_2026_00H_UTC (1792886400 * SECOND) // and before they go back, from 3 to 2
#define EUROPE "CET-1CEST,M3.5.0,M10.5.0/3"

static uint64_t located(struct moment from, const char *zone, uint64_t origin_ns,
                        uint64_t duration_ns) {
    setenv("TZ", zone, true);
    tzset();
    from.kind = MOMENT_TIME_OF_DAY;
    struct messages messages = {0};
    uint64_t from_ns, to_ns;
    bool is_valid = period_resolve(&(struct period){.from = from}, origin_ns, duration_ns, &from_ns,
                                   &to_ns, &messages);
    messages_free(&messages);
    return is_valid ? from_ns : REFUSED;
}

TEST(a_missing_date_or_year_is_the_one_in_the_run) {
    struct moment time = {.ns = 1 * HOUR}, date = {.ns = 1 * HOUR, .month = 1, .day = 1};
    assert_int_equal(located(time, "UTC0", DEC_31_2025_23H_UTC, 3 * HOUR), 2 * HOUR);
    assert_int_equal(located(date, "UTC0", DEC_31_2025_23H_UTC, 3 * HOUR), 2 * HOUR);
}

TEST(a_time_that_comes_twice_needs_its_date) {
    struct moment time = {.ns = 1 * HOUR}, date = {.ns = 1 * HOUR, .month = 1, .day = 2};
    assert_int_equal(located(time, "UTC0", DEC_31_2025_23H_UTC, 25 * HOUR), 2 * HOUR);
    assert_int_equal(located(time, "UTC0", DEC_31_2025_23H_UTC, 27 * HOUR), REFUSED);
    assert_int_equal(located(date, "UTC0", DEC_31_2025_23H_UTC, 27 * HOUR), 26 * HOUR);
}

TEST(summer_time_may_begin_during_the_run) {
    struct moment time = {.ns = 4 * HOUR};
    assert_int_equal(located(time, EUROPE, MAR_29_2026_00H_UTC, 5 * HOUR), 2 * HOUR);
}

TEST(an_hour_comes_twice_when_summer_time_ends) {
    struct moment time = {.ns = 2 * HOUR + SECOND};
    assert_int_equal(located(time, EUROPE, OCT_25_2026_00H_UTC, HOUR / 2), SECOND);
    assert_int_equal(located(time, EUROPE, OCT_25_2026_00H_UTC + HOUR, HOUR / 2), SECOND);
    assert_int_equal(located(time, EUROPE, OCT_25_2026_00H_UTC, 2 * HOUR), REFUSED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_date_or_year_is_the_one_in_the_run),
        cmocka_unit_test(a_time_that_comes_twice_needs_its_date),
        cmocka_unit_test(summer_time_may_begin_during_the_run),
        cmocka_unit_test(an_hour_comes_twice_when_summer_time_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
