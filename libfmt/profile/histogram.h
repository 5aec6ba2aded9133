// Percentiles of durations, within 3.2%, in memory that does not grow with their number.
#pragma once

#include <stdint.h>

enum { HISTOGRAM_OCTAVES = 61 };

// Starts zeroed. Each doubling of the value has its own buckets, allocated on first use.
struct histogram {
    uint64_t *octaves[HISTOGRAM_OCTAVES];
    uint64_t count;
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

// The least value that `percent` of all are not above; 0 if there are none.
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

void histogram_free(struct histogram *histogram);
