#include "libraw/reader/nesting.h"

enum {
    MAX_MOVED_SPANS = 16, // a call that returns with more open has leaked them
    MAX_HELPER_NS = 20000,
    DEPTH_BITS = 23,
};

// Keys for EVENT_SUSPEND, unique within a process. Those of spans matter only within one thread.
static uint64_t call_key(uint64_t token, uint32_t depth) {
    return token ? (token << DEPTH_BITS | depth) << 1 : 0;
}

static uint64_t span_key(uint64_t serial) {
    return serial << 1 | 1;
}

// What a pause leaves is known by its level in the tree, calls and spans together.
static uint64_t pause_key(const struct nesting *nesting, uint64_t token) {
    return token == PAUSE_TOKEN ? span_key(~(nesting->depth + (uint64_t)nesting->nested.count)) : 0;
}

void nesting_start(struct nesting *nesting, uint64_t time_ns, uint64_t clock_offset_ns) {
    nesting->time_ns = time_ns;
    nesting->clock_offset_ns = clock_offset_ns;
    nesting->work_ns = nesting->last_serial = 0;
    nesting->open.count = nesting->nested.count = 0;
    nesting->depth = nesting->unknown_at = nesting->unknown_count = 0;
}

void nesting_begin_frame(struct nesting *nesting, uint64_t first_event, size_t more_calls) {
    ARRAY_RESERVE(nesting->calls, nesting->depth + more_calls + 2);
    nesting->calls.items[0] = FUNCTION_ROOT;
    // A span has the same number wherever reading began. A frame needs one for each of its events
    // at most, and for each span that it lists.
    nesting->last_serial = MAXIMUM(nesting->last_serial, first_event * (1 + MAX_STORED_SPANS));
}

void nesting_emit(struct nesting *nesting, enum event_kind kind, uint32_t function,
                  uint64_t extra) {
    batch_add(nesting->batch, event_of(kind, function), nesting->time_ns + nesting->clock_offset_ns,
              nesting->work_ns, extra);
}

static void nest_span(struct nesting *nesting, enum event_kind kind, uint32_t function,
                      uint64_t serial, uint64_t token) {
    ARRAY_PUSH(nesting->nested, (struct nested_span){function, nesting->depth, serial, false});
    nesting_emit(nesting, kind, function, pause_key(nesting, token) ?: span_key(serial));
}

static struct nested_span *span_at_top(struct nesting *nesting) {
    struct nested_span *span = nesting->nested.count ? &ARRAY_LAST(nesting->nested) : NULL;
    return span && span->depth == nesting->depth ? span : NULL;
}

static void close_ended_spans(struct nesting *nesting) {
    for (struct nested_span *span; (span = span_at_top(nesting)) && span->has_ended;
         nesting->nested.count--)
        nesting_emit(nesting, EVENT_EXIT, 0, 0);
}

// The index of the first of the open spans that are searched; the rest are leaks.
static size_t recent(size_t count) {
    return count > MAX_STORED_SPANS ? count - MAX_STORED_SPANS : 0;
}

void nesting_enter(struct nesting *nesting, enum event_kind kind, uint32_t function,
                   uint64_t token) {
    nesting->calls.items[++nesting->depth] = function;
    uint64_t key = pause_key(nesting, token) ?: call_key(token, nesting->depth);
    nesting_emit(nesting, kind, function, key);
    for (size_t i = recent(nesting->open.count); key && i < nesting->open.count; i++) {
        struct open_span *span = &nesting->open.items[i];
        if (span->parked_under == key) {
            span->parked_under = 0;
            nest_span(nesting, EVENT_RESUME, span->function, span->serial, 0);
        }
    }
}

// A span that a helper began just before returning has done nothing there, and looks best as if
// it had begun in the caller.
static bool take_back_entry(struct nesting *nesting, const struct nested_span *span) {
    struct batch *batch = nesting->batch;
    size_t entry = batch->count;
    while (entry && event_kind(batch->events[entry - 1]) > EVENT_ABANDON)
        entry--;
    if (!entry-- || batch->events[entry] != event_of(EVENT_ENTER, span->function) ||
        nesting->work_ns - batch->work_ns[entry] > MAX_HELPER_NS)
        return false;
    batch->events[entry] = event_of(EVENT_NOTHING, 0);
    return true;
}

static void park_spans(struct nesting *nesting, uint64_t key) {
    for (struct nested_span *span; (span = span_at_top(nesting)); nesting->nested.count--) {
        nesting_emit(nesting, EVENT_SUSPEND, 0, span_key(span->serial));
        for (size_t i = recent(nesting->open.count); i < nesting->open.count; i++)
            if (nesting->open.items[i].serial == span->serial)
                nesting->open.items[i].parked_under = key;
    }
}

void nesting_leave(struct nesting *nesting, enum event_kind kind, uint64_t token) {
    if (nesting->depth == nesting->unknown_at && --nesting->unknown_count)
        return;
    if (nesting->depth == nesting->unknown_at)
        nesting->unknown_at = 0;
    uint64_t key = call_key(token, nesting->depth);
    if (key)
        park_spans(nesting, key);

    struct {
        struct nested_span span;
        enum event_kind kind;
    } moved[MAX_MOVED_SPANS];
    size_t moved_count = 0;
    for (struct nested_span *span; (span = span_at_top(nesting)); nesting->nested.count--) {
        if (span->has_ended || moved_count == MAX_MOVED_SPANS) {
            nesting_emit(nesting, EVENT_EXIT, 0, 0);
            continue;
        }
        moved[moved_count].span = *span;
        moved[moved_count].kind = take_back_entry(nesting, span) ? EVENT_ENTER : EVENT_RESUME;
        if (moved[moved_count++].kind == EVENT_RESUME)
            nesting_emit(nesting, EVENT_SUSPEND, 0, span_key(span->serial));
    }
    nesting_emit(nesting, kind, 0, key);
    nesting->depth--;
    close_ended_spans(nesting);
    while (moved_count--)
        nest_span(nesting, moved[moved_count].kind, moved[moved_count].span.function,
                  moved[moved_count].span.serial, 0);
}

void nesting_enter_unknown(struct nesting *nesting, uint32_t count) {
    nesting_enter(nesting, EVENT_RESUME, FUNCTION_UNKNOWN, 0);
    nesting->unknown_at = nesting->depth;
    nesting->unknown_count = count;
}

void nesting_begin_span(struct nesting *nesting, enum event_kind kind, uint32_t function,
                        uint64_t token) {
    uint64_t serial = ++nesting->last_serial;
    ARRAY_PUSH(nesting->open, (struct open_span){function, serial, 0});
    nesting_emit(nesting, EVENT_SPAN_BEGIN, function, NO_INDEX);
    nest_span(nesting, kind, function, serial, token);
}

bool nesting_end_span(struct nesting *nesting) {
    if (!nesting->open.count)
        return false;
    uint64_t serial = nesting->open.items[--nesting->open.count].serial;
    for (size_t i = nesting->nested.count; i-- > recent(nesting->nested.count);) {
        if (nesting->nested.items[i].serial == serial) {
            nesting->nested.items[i].has_ended = true;
            break;
        }
    }
    close_ended_spans(nesting);
    nesting_emit(nesting, EVENT_SPAN_END, 0, 0);
    return true;
}

void nesting_add_mark(struct nesting *nesting, const struct mark *mark) {
    struct batch *batch = nesting->batch;
    // Arguments follow the two events with which a span begins.
    bool follows_span =
        batch->count >= 2 && event_kind(batch->events[batch->count - 2]) == EVENT_SPAN_BEGIN;
    if (mark->code != MARK_SPAN_ARGS)
        nesting_emit(nesting, EVENT_MARK, 0, batch->marks.count);
    else if (follows_span)
        batch->extra[batch->count - 2] = batch->marks.count;
    else
        return;
    ARRAY_PUSH(batch->marks, *mark);
}

static void end_spans_from(struct nesting *nesting, uint64_t serial) {
    for (; nesting->open.count && ARRAY_LAST(nesting->open).serial >= serial; nesting->open.count--)
        nesting_emit(nesting, EVENT_SPAN_END, 0, 0);
}

void nesting_cut(struct nesting *nesting, enum event_kind kind, uint32_t depth, uint64_t token) {
    for (;; nesting->depth--) {
        for (struct nested_span *span; (span = span_at_top(nesting)); nesting->nested.count--) {
            nesting_emit(nesting, kind, 0, pause_key(nesting, token));
            end_spans_from(nesting, span->has_ended ? UINT64_MAX : span->serial);
        }
        if (nesting->depth <= depth)
            break;
        nesting_emit(nesting, kind, 0, pause_key(nesting, token));
    }
    end_spans_from(nesting, 0);
    // Spans outside the calls that stay can only close when those have.
    for (size_t i = nesting->nested.count; i-- && !nesting->nested.items[i].has_ended;)
        nesting->nested.items[i].has_ended = true;
    if (nesting->unknown_at > depth)
        nesting->unknown_at = nesting->unknown_count = 0;
}

void nesting_free(struct nesting *nesting) {
    free(nesting->calls.items);
    free(nesting->open.items);
    free(nesting->nested.items);
}
