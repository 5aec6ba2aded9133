#include "libfmt/profile/longest_calls.h"

int call_length_compare(const struct call_length *a, const struct call_length *b) {
    int order = COMPARE(call_true_ns(b), call_true_ns(a));
    order = order ?: COMPARE(a->from_ns, b->from_ns);
    order = order ?: COMPARE(a->thread, b->thread);
    return order ?: COMPARE(a->row, b->row);
}

#define DECADE(ns) (ns), 2 * (ns), 5 * (ns)
#define THREE_DECADES(ns) DECADE(ns), DECADE(10 * (ns)), DECADE(100 * (ns))
#define NINE_DECADES(ns) \
    THREE_DECADES(ns), THREE_DECADES(1000 * (ns)), THREE_DECADES(1000000 * (ns))

static const uint64_t bin_starts_ns[LENGTH_BINS + 1] = {
    0, NINE_DECADES(UINT64_C(1)), NINE_DECADES(UINT64_C(1000000000)),
    DECADE(UINT64_C(1000000000000000000)), UINT64_MAX};

uint64_t length_bin_start_ns(size_t bin) {
    return bin_starts_ns[bin];
}

static size_t bin_of(uint64_t ns) {
    // A bin spans a little more than a doubling, so the number of bits is a close first guess.
    size_t bin = (size_t)(63 - __builtin_clzll(ns | 1)) * 9 / 10;
    while (bin + 1 < LENGTH_BINS && ns >= bin_starts_ns[bin + 1])
        bin++;
    return bin;
}

static int longer_first(const void *a, const void *b) {
    return call_length_compare(a, b);
}

void longest_calls_trim(struct longest_calls *longest) {
    ARRAY_SORT(longest->kept, longer_first);
    if (longest->limit && longest->kept.count >= longest->limit) {
        longest->kept.count = longest->limit;
        longest->least_ns = call_true_ns(&ARRAY_LAST(longest->kept));
    }
}

static void consider(struct longest_calls *longest, const struct call_length *call) {
    if (call_true_ns(call) < longest->least_ns)
        return;
    ARRAY_PUSH(longest->kept, *call);
    if (longest->kept.count >= 2 * longest->limit)
        longest_calls_trim(longest);
}

void longest_calls_add(struct longest_calls *longest, const struct call_length *call) {
    longest->count++;
    longest->bins[bin_of(call_true_ns(call))]++;
    consider(longest, call);
}

void longest_calls_merge(struct longest_calls *into, const struct longest_calls *from) {
    into->count += from->count;
    for (size_t bin = 0; bin < LENGTH_BINS; bin++)
        into->bins[bin] += from->bins[bin];
    ARRAY_EACH(call, from->kept)
        consider(into, call);
}

void longest_calls_free(struct longest_calls *longest) {
    free(longest->kept.items);
}
