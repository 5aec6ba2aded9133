#include "libfmt/timeline/pairing.h"

void pairing_add(struct pairing *pairing, const struct mark *mark, uint32_t process,
                 uint64_t time_ns) {
    AUTO_FREE char *name =
        format_text("%u %zu %s%s", mark->code >= MARK_ASYNC_BEGIN ? process : NO_INDEX,
                    strlen(mark->category), mark->category, mark->name);
    struct paired_mark paired = {
        .time_ns = time_ns, .order = pairing->marks.count, .code = mark->code};
    paired.chain = index_map_add(&pairing->chains, intern_text_index(&pairing->names, name),
                                 mark->id, (uint32_t)pairing->chains.count);
    ARRAY_PUSH(pairing->marks, paired);
}

static int by_order(const void *a, const void *b) {
    return COMPARE(((const struct paired_mark *)a)->order, ((const struct paired_mark *)b)->order);
}

// Under the sampled clock, a start and its end in another thread often share a time.
static int by_chain_and_time(const void *first, const void *second) {
    const struct paired_mark *a = first, *b = second;
    int order = COMPARE(a->chain, b->chain) ?: COMPARE(a->time_ns, b->time_ns);
    order = order ?: COMPARE(a->code, b->code);
    return order ?: by_order(a, b);
}

void pairing_judge(struct pairing *pairing) {
    ARRAY_SORT(pairing->marks, by_chain_and_time);
    uint64_t open = 0;
    ARRAY_EACH(mark, pairing->marks) {
        if (mark > pairing->marks.items && mark[-1].chain != mark->chain)
            open = 0;
        if (mark->code == MARK_FLOW_START && open)
            mark->verdict = PAIRING_RESTART;
        else if (mark->code == MARK_FLOW_START || mark->code == MARK_ASYNC_BEGIN)
            open++;
        else if (!open)
            mark->verdict = PAIRING_ORPHAN;
        else if (mark->code == MARK_FLOW_END || mark->code == MARK_ASYNC_END)
            open--;
        pairing->misuses += mark->verdict != PAIRING_SOUND;
    }
    ARRAY_SORT(pairing->marks, by_order);
}

void pairing_free(struct pairing *pairing) {
    free(pairing->marks.items);
    intern_table_free(&pairing->names);
    index_map_free(&pairing->chains);
}
