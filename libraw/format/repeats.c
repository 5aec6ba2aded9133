#include "libraw/format/repeats.h"

enum { WORD_CODES = sizeof(uint64_t) / sizeof(uint16_t), LONG_REPEAT = 16 };

static inline uint64_t word_at(const uint16_t *codes) {
    uint64_t word;
    __builtin_memcpy(&word, codes, sizeof word);
    return word;
}

static inline size_t hash_of_codes(const uint16_t *codes, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i += WORD_CODES)
        hash = (hash + word_at(codes + i)) * UINT64_C(0x9e3779b97f4a7c15);
    return hash >> (64 - PLACE_BITS);
}

// For how many codes the column goes on from `at` as it did from `earlier`.
static inline size_t shared_length(const uint16_t *codes, size_t count, size_t earlier, size_t at) {
    size_t length = 0;
    for (; earlier < at && at + length + WORD_CODES <= count; length += WORD_CODES) {
        uint64_t difference = word_at(codes + earlier + length) ^ word_at(codes + at + length);
        if (difference)
            return length + (size_t)__builtin_ctzll(difference) / 16;
    }
    return length;
}

static inline size_t swap_place(uint16_t *place, size_t at) {
    size_t earlier = *place;
    *place = (uint16_t)at;
    return earlier;
}

size_t repeats_find(struct repeats *repeats, const uint16_t *codes, size_t count) {
    size_t found = 0;
    for (size_t at = 0, done = 0; at + LONG_REPEAT <= count;) {
        size_t earlier =
            swap_place(&repeats->long_places[hash_of_codes(codes + at, LONG_REPEAT)], at);
        size_t nearer =
            swap_place(&repeats->short_places[hash_of_codes(codes + at, SHORT_REPEAT)], at);
        size_t length = shared_length(codes, count, earlier, at);
        if (length < LONG_REPEAT)
            length = shared_length(codes, count, earlier = nearer, at);
        if (length < SHORT_REPEAT) {
            at++;
            continue;
        }
        for (; at > done && earlier && codes[at - 1] == codes[earlier - 1]; length++)
            at--, earlier--;
        repeats->found[found++] =
            (ZSTD_Sequence){.offset = (unsigned)((at - earlier) * sizeof *codes),
                            .litLength = (unsigned)((at - done) * sizeof *codes),
                            .matchLength = (unsigned)(length * sizeof *codes)};
        done = at += length;
    }
    return found;
}
