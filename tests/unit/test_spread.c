// The t-test of the gate, against the critical values that any table of Student's t has.
#include <math.h>

#include "libfmt/profile/spread.h"
#include "libraw/base/memory.h"
#include "tests/unit/unit.h"

// Series of `count` and 1 runs with a deviation of 1, whose means lie `t` standard errors apart.
static double chance_at(double t, size_t degrees) {
    size_t count = degrees + 1;
    struct series many = {.count = count, .squares = (double)degrees};
    struct series one = {.count = 1, .mean_log = t * sqrt(1 + 1 / (double)count)};
    return chance_of_difference(&many, &one);
}

TEST(chances_are_those_of_the_tables) {
    static const struct {
        size_t degrees;
        double t, chance;
    } table[] = {{1, 31.821, 0.01}, {2, 4.303, 0.025},   {3, 5.841, 0.005},  {4, 3.747, 0.01},
                 {9, 4.297, 0.001}, {18, 3.922, 0.0005}, {120, 1.658, 0.05}, {5, 0, 0.5}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_true(fabs(chance_at(table[i].t, table[i].degrees) / table[i].chance - 1) < 0.002);
}

static struct series series_of(uint64_t a, uint64_t b, uint64_t c) {
    struct series series = {0};
    series_add(&series, a);
    series_add(&series, b);
    series_add(&series, c);
    return series;
}

TEST(the_spread_is_relative_to_each_side) {
    struct series small = series_of(990000, 1000000, 1010000),
                  large = series_of(49500000, 50000000, 50500000);
    assert_int_equal(series_mean(&large), 50000000);
    assert_true(fabs(spread_percent(&small, &large) - 1) < 0.001);
}

TEST(without_spread_any_difference_is_certain) {
    struct series some = series_of(1000000007, 1000000007, 1000000007),
                  more = series_of(1000000008, 1000000008, 1000000008);
    assert_true(spread_percent(&some, &more) == 0);
    assert_true(chance_of_difference(&some, &more) == 0);
    assert_true(chance_of_difference(&some, &some) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chances_are_those_of_the_tables),
        cmocka_unit_test(the_spread_is_relative_to_each_side),
        cmocka_unit_test(without_spread_any_difference_is_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
