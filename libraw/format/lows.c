#include "libraw/format/lows.h"

#include <string.h>

enum { CHUNK = 64, LANES = 8 };

struct walk {
    uint32_t depth, span_count;
    struct frame_lows lows;
};

static void take_code(struct walk *walk, const struct frame_codes *frame, uint32_t code) {
    if (code >= FIRST_ENTRY_CODE && frame->is_span[code - FIRST_ENTRY_CODE])
        walk->span_count++;
    else if (code >= FIRST_ENTRY_CODE)
        walk->depth++;
    else if (code_leaves(code))
        walk->depth -= walk->depth > 0;
    else if (code == CODE_SPAN_END)
        walk->span_count -= walk->span_count > 0;
    else if (code == CODE_PAUSE)
        walk->depth = walk->span_count = 0;
    if (walk->span_count && (code == CODE_SUSPEND || code == CODE_RESUME))
        walk->lows.moves_spans = true;
    if (walk->depth < walk->lows.depth)
        walk->lows.depth = walk->depth;
    if (walk->span_count < walk->lows.span_count)
        walk->lows.span_count = walk->span_count;
}

// Nearly every chunk holds only entries and exits of functions, and reaches no new low. Checking
// that takes a fraction of the time of following each event. Returns false for any other chunk.
static bool take_plain_chunk(struct walk *walk, const struct frame_codes *frame,
                             const uint16_t *restrict codes) {
    uint8_t rises[CHUNK]; // 2 for an entry and 0 for an exit: one more than the change of depth
    uint16_t has_other = 0;
    const uint16_t first_span = frame->first_span, span_range = frame->span_range;
    for (size_t i = 0; i < CHUNK; i++) {
        uint16_t is_call =
            (codes[i] >= FIRST_ENTRY_CODE) & ((uint16_t)(codes[i] - first_span) >= span_range);
        has_other |= !is_call & (codes[i] != CODE_EXIT);
        rises[i] = (uint8_t)(2 * is_call);
    }
    // A word is eight lanes of a byte, and multiplying it by `ones` gives their running sums. A
    // lane that starts with its top bit set loses it only where the depth falls below the low.
    const uint64_t ones = 0x0101010101010101, top_bits = ones << 7, counts = 0x0807060504030201;
    uint64_t height = walk->depth - walk->lows.depth, stays_above = top_bits;
    for (size_t i = 0; i < CHUNK; i += LANES) {
        uint64_t word;
        memcpy(&word, rises + i, sizeof word);
        uint64_t sums = word * ones;
        stays_above &= sums + (height < LANES ? height : LANES) * ones + (top_bits - counts);
        height += (sums >> 56) - LANES;
    }
    if (has_other || stays_above != top_bits)
        return false;
    walk->depth = walk->lows.depth + (uint32_t)height;
    return true;
}

struct frame_lows lows_measure(const struct frame_codes *frame) {
    struct walk walk = {frame->depth, frame->span_count, {frame->depth, frame->span_count, false}};
    for (size_t start = 0; start < frame->count; start += CHUNK) {
        if (start + CHUNK <= frame->count && take_plain_chunk(&walk, frame, frame->codes + start))
            continue;
        for (size_t i = start; i < start + CHUNK && i < frame->count; i++)
            take_code(&walk, frame, frame->codes[i]);
    }
    return walk.lows;
}
