#include "libfmt/profile/spread.h"

#include <math.h>

// Welford's method, which gives exactly 0 for equal values.
void series_add(struct series *series, uint64_t value) {
    double logarithm = log1p((double)value), distance = logarithm - series->mean_log;
    series->count++;
    series->sum += (double)value;
    series->mean_log += distance / (double)series->count;
    series->squares += distance * (logarithm - series->mean_log);
}

uint64_t series_mean(const struct series *series) {
    double mean = series->count ? round(series->sum / (double)series->count) : 0;
    return mean < 0x1p64 ? (uint64_t)mean : UINT64_MAX;
}

static size_t degrees_of_freedom(const struct series *a, const struct series *b) {
    return a->count + b->count - 2;
}

static double deviation(const struct series *a, const struct series *b) {
    return sqrt((a->squares + b->squares) / (double)degrees_of_freedom(a, b));
}

double spread_percent(const struct series *a, const struct series *b) {
    return 100 * sinh(deviation(a, b)); // halfway between the step up and the step down
}

// The share of Student's distribution that lies above `t`. For whole degrees of freedom it is a
// finite sum of powers of a cosine.
static double upper_tail(double t, size_t degrees) {
    double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
    double sum = 0, term = degrees % 2 ? cosine : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}

double chance_of_difference(const struct series *a, const struct series *b) {
    double distance = fabs(a->mean_log - b->mean_log);
    double error = deviation(a, b) * sqrt(1 / (double)a->count + 1 / (double)b->count);
    if (error == 0)
        return distance == 0;
    return upper_tail(distance / error, degrees_of_freedom(a, b));
}
