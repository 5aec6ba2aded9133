// One figure over several runs of each side: how much it varies, and whether chance can explain the
// difference between the sides.
//
// This is Student's t-test on logarithms. A busy machine multiplies times rather than adding to
// them, so on that scale a slower side varies about as much as a faster one.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Starts zeroed.
struct series {
    size_t count;
    double sum;
    double mean_log, squares; // of the logarithms' distances from their mean
};

void series_add(struct series *series, uint64_t value);

// Rounded; 0 for an empty series.
uint64_t series_mean(const struct series *series);

// How far a run typically lies from the mean of its side: the pooled standard deviation.
// One of the series must have several runs, here and below.
double spread_percent(const struct series *a, const struct series *b);

// How likely it is that the means would lie at least this far apart, in this direction, if both
// series were of the same program.
double chance_of_difference(const struct series *a, const struct series *b);
