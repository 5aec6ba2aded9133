#include "libraw/reader/stretch.h"

// A core whose counter runs ahead can give an event a time a little after its frame's stated end.
enum { END_SLACK_NS = 10000 };

static uint64_t end_event(const struct frame_place *frame) {
    return frame->first_event + frame->event_count;
}

// Sets the estimate, which stops at `until_ns` where the frames tell when that is.
static struct stretch measured(const struct dump *dump, struct stretch stretch) {
    const struct frame_place *frames = dump->frames.items;
    stretch.starts_thread = stretch.first_frame == dump->threads.items[stretch.thread].first_frame;
    stretch.event_count = 0;
    for (uint32_t i = stretch.first_frame; i < stretch.end_frame; i++) {
        stretch.event_count += frames[i].event_count;
        if (frames[i].has_lows && frames[i].end_ns > stretch.until_ns)
            break;
    }
    return stretch;
}

struct stretch stretch_of_thread(const struct dump *dump, uint32_t thread) {
    uint32_t first = dump->threads.items[thread].first_frame;
    uint32_t count = dump->threads.items[thread].frame_count;
    return measured(dump, (struct stretch){thread, first, first + count, UINT64_MAX});
}

struct stretch stretch_between(const struct dump *dump, uint32_t thread, uint64_t from_ns,
                               uint64_t to_ns) {
    struct stretch stretch = stretch_of_thread(dump, thread);
    stretch.until_ns = to_ns;
    uint32_t i = stretch.first_frame;
    for (; i < stretch.end_frame; i++) {
        const struct frame_place *frame = &dump->frames.items[i];
        if (frame->is_seam)
            stretch.first_frame = i;
        if (!frame->has_lows || frame->end_ns + END_SLACK_NS >= from_ns)
            break;
    }
    if (i == stretch.end_frame || dump->threads.items[thread].start_ns > to_ns)
        stretch.first_frame = stretch.end_frame;
    return measured(dump, stretch);
}

struct stretch stretch_of_last(const struct dump *dump, uint32_t thread, uint64_t event_count) {
    struct stretch stretch = stretch_of_thread(dump, thread);
    uint64_t total = dump->threads.items[thread].event_count, after = 0;
    for (uint32_t i = stretch.end_frame; i-- > stretch.first_frame;) {
        const struct frame_place *frame = &dump->frames.items[i];
        // Events that were lost do not count, and those that frames repeat count once.
        after += MINIMUM(end_event(frame), total) - MINIMUM(frame->first_event, total);
        total = frame->first_event;
        if (frame->has_lows && frame->is_fresh && after >= event_count) {
            stretch.first_frame = i;
            break;
        }
    }
    return measured(dump, stretch);
}

bool stretch_split(const struct dump *dump, struct stretch *rest, uint64_t event_count,
                   struct stretch *front) {
    uint64_t taken = 0;
    for (uint32_t i = rest->first_frame; i < rest->end_frame; i++) {
        const struct frame_place *frame = &dump->frames.items[i];
        if (frame->end_ns > rest->until_ns)
            break;
        if (frame->is_seam && taken && taken >= event_count) {
            *front = *rest;
            front->end_frame = rest->first_frame = i;
            front->event_count = taken;
            rest->event_count -= taken;
            rest->starts_thread = false;
            return true;
        }
        taken += frame->event_count;
    }
    return false;
}

struct stretch stretch_join(struct stretch front, struct stretch back) {
    front.end_frame = back.end_frame;
    front.event_count += back.event_count;
    return front;
}

// Going backwards, the calls whose entries are yet to be found are always the outermost ones. A
// frame that never unwinds as far as the innermost of them cannot hold any of those entries.
void stretch_find_lead(const struct dump *dump, uint32_t thread, uint32_t frame,
                       lead_frames *lead) {
    uint32_t sought_depth = UINT32_MAX, sought_spans = UINT32_MAX;
    bool is_forced = true; // the frame just before also sets the time
    lead->count = 0;
    for (uint32_t i = frame; i-- > dump->threads.items[thread].first_frame;) {
        const struct frame_place *place = &dump->frames.items[i];
        bool enters_sought = place->lowest_depth < sought_depth;
        // After a gap, what is open was entered by the frame itself, as calls that go on.
        bool is_irregular = place->needs_previous && (sought_depth || sought_spans);
        if (!is_forced && !enters_sought && place->lowest_span_count >= sought_spans &&
            !is_irregular && !(place->moves_spans && sought_spans)) {
            struct lead_frame *next = &ARRAY_LAST(*lead);
            next->kept_depth = MINIMUM(next->kept_depth, place->lowest_depth);
            next->kept_span_count = MINIMUM(next->kept_span_count, place->lowest_span_count);
            next->follows_skip = true;
            continue;
        }
        ARRAY_PUSH(*lead, (struct lead_frame){i, UINT32_MAX, UINT32_MAX, false});
        sought_depth = MINIMUM(sought_depth, place->lowest_depth);
        sought_spans = MINIMUM(sought_spans, place->lowest_span_count);
        // A span that ends inside a later call stays in the tree for as long as that call does.
        if (enters_sought && place->starts_in_span)
            sought_spans = UINT32_MAX;
        is_forced = place->needs_previous || !place->has_lows;
    }
}
