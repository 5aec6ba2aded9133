#include "libfmt/profile/lengths.h"

#include "libraw/reader/dump.h"

void lengths_init(struct lengths *lengths, size_t row_count, bool is_detailed) {
    *lengths = (struct lengths){
        .row_count = row_count,
        .extremes = allocate_zeroed(row_count, sizeof *lengths->extremes),
        .details = is_detailed ? allocate_zeroed(row_count, sizeof(struct length_details *)) : NULL,
        .uncounted_ns = allocate_zeroed(row_count, sizeof *lengths->uncounted_ns)};
}

static struct length_details *consider_slowest(struct lengths *lengths,
                                               const struct call_length *call) {
    struct length_details **details = &lengths->details[call->row];
    bool is_first = !*details;
    if (is_first)
        *details = allocate_zeroed(1, sizeof **details);
    if (is_first || call_length_compare(call, &(*details)->slowest) < 0)
        (*details)->slowest = *call;
    return *details;
}

void lengths_add(struct lengths *lengths, const struct call_length *call) {
    uint64_t ns = lengths->details ? call_true_ns(call) : call->work_ns;
    if (lengths->details) {
        struct length_details *details = consider_slowest(lengths, call);
        histogram_add(&details->histogram, ns);
        details->sum_ns += ns;
    }
    if (lengths->longest.limit && call->row != FUNCTION_HIDDEN)
        longest_calls_add(&lengths->longest, call);
    extremes_add(&lengths->extremes[call->row], ns);
}

void lengths_merge(struct lengths *into, const struct lengths *from) {
    longest_calls_merge(&into->longest, &from->longest);
    for (size_t row = 0; row < into->row_count; row++) {
        if (from->extremes[row].inverted_min_ns) {
            extremes_add(&into->extremes[row], from->extremes[row].max_ns);
            extremes_add(&into->extremes[row], ~from->extremes[row].inverted_min_ns);
        }
        into->uncounted_ns[row] += from->uncounted_ns[row];
        const struct length_details *details = from->details ? from->details[row] : NULL;
        if (details) {
            struct length_details *merged = consider_slowest(into, &details->slowest);
            histogram_merge(&merged->histogram, &details->histogram);
            merged->sum_ns += details->sum_ns;
        }
    }
}

void lengths_free(struct lengths *lengths) {
    for (size_t row = 0; lengths->details && row < lengths->row_count; row++) {
        if (lengths->details[row])
            histogram_free(&lengths->details[row]->histogram);
        free(lengths->details[row]);
    }
    longest_calls_free(&lengths->longest);
    free(lengths->details);
    free(lengths->extremes);
    free(lengths->uncounted_ns);
}
