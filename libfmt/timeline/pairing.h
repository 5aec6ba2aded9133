// Checks that flows and async spans begin before they go on or end. Their marks come from any
// thread, so this needs them all first.
#pragma once

#include "libraw/reader/events.h"

enum pairing_verdict {
    PAIRING_SOUND,
    PAIRING_ORPHAN,  // nothing has begun that it could belong to
    PAIRING_RESTART, // it starts a flow that is already under way
};

struct paired_mark {
    uint64_t time_ns, order;
    uint32_t chain; // the same for marks that share a kind, category, name and id
    enum mark_code code;
    enum pairing_verdict verdict;
};

// Starts zeroed.
struct pairing {
    ARRAY(struct paired_mark) marks; // in the order given
    struct intern_table names;
    struct index_map chains;
    uint64_t misuses;
};

static inline bool mark_is_paired(const struct mark *mark) {
    return mark->code >= MARK_FLOW_START;
}

void pairing_add(struct pairing *pairing, const struct mark *mark, uint32_t process,
                 uint64_t time_ns);
void pairing_judge(struct pairing *pairing);
void pairing_free(struct pairing *pairing);
