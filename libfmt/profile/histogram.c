#include "libfmt/profile/histogram.h"

#include "libraw/base/memory.h"

enum { BUCKET_BITS = 4, BUCKETS = 1 << BUCKET_BITS };

// Octave 0 holds the values below BUCKETS, exactly.
void histogram_add(struct histogram *histogram, uint64_t value) {
    int octave = value < BUCKETS ? 0 : 64 - BUCKET_BITS - __builtin_clzll(value);
    if (!histogram->octaves[octave])
        histogram->octaves[octave] = allocate_zeroed(BUCKETS, sizeof(uint64_t));
    histogram->octaves[octave][(octave ? value >> (octave - 1) : value) % BUCKETS]++;
    histogram->count++;
}

void histogram_merge(struct histogram *into, const struct histogram *from) {
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        if (from->octaves[octave] && !into->octaves[octave])
            into->octaves[octave] = allocate_zeroed(BUCKETS, sizeof(uint64_t));
        for (size_t bucket = 0; from->octaves[octave] && bucket < BUCKETS; bucket++)
            into->octaves[octave][bucket] += from->octaves[octave][bucket];
    }
    into->count += from->count;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent) {
    uint64_t rank = (histogram->count * percent + 99) / 100, seen = 0;
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
        for (uint64_t bucket = 0; histogram->octaves[octave] && bucket < BUCKETS; bucket++) {
            seen += histogram->octaves[octave][bucket];
            if (seen >= rank && !octave)
                return bucket;
            if (seen >= rank) {
                uint64_t width = UINT64_C(1) << (octave - 1);
                return (BUCKETS + bucket) * width + width / 2;
            }
        }
    }
    return 0;
}

void histogram_free(struct histogram *histogram) {
    for (int octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        free(histogram->octaves[octave]);
}
