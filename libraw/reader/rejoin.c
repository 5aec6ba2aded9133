#include "libraw/reader/rejoin.h"

// Enters the listed calls and spans from these on, as ones that go on.
static void enter_listed(struct nesting *nesting, const struct events_head *head, size_t call,
                         size_t span) {
    size_t unlisted = head->depth - head->stack.count;
    while (call < head->stack.count || span < head->spans.count) {
        if (span < head->spans.count &&
            (call >= head->stack.count || head->spans.items[span].depth <= unlisted + call))
            nesting_begin_span(nesting, EVENT_RESUME, head->spans.items[span++].id, 0);
        else
            nesting_enter(nesting, EVENT_RESUME, head->stack.items[call++], 0);
    }
}

void rejoin_after_loss(struct nesting *nesting, const struct events_head *head,
                       uint64_t lost_events, bool shows_time) {
    uint32_t unlisted = head->depth - (uint32_t)head->stack.count;
    uint32_t known = nesting->unknown_at ? nesting->unknown_at - 1 : nesting->depth;
    // The stack cannot have dipped lower than this and come back in so few events.
    uint64_t both = (uint64_t)known + head->depth;
    uint64_t untouched = both > lost_events ? (both - lost_events) / 2 : 0;
    uint32_t kept = (uint32_t)MINIMUM(untouched, MINIMUM(known, unlisted));
    nesting_cut(nesting, EVENT_SUSPEND, kept, 0);
    if (shows_time)
        nesting_enter(nesting, EVENT_RESUME, FUNCTION_LOST, 0);
    nesting_pass_until(nesting, head->start_ns);
    if (shows_time)
        nesting_leave(nesting, EVENT_SUSPEND, 0);
    if (unlisted > kept)
        nesting_enter_unknown(nesting, unlisted - kept);
    enter_listed(nesting, head, 0, 0);
}

void rejoin_after_skip(struct nesting *nesting, const struct events_head *head, uint32_t kept_depth,
                       uint32_t kept_span_count) {
    while (nesting->open.count > kept_span_count)
        nesting_end_span(nesting);
    while (nesting_true_depth(nesting) > kept_depth)
        nesting_leave(nesting, EVENT_EXIT, 0);
    nesting_pass_until(nesting, head->start_ns);
    enter_listed(nesting, head, nesting_true_depth(nesting), nesting->open.count);
}
