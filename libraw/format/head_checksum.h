// zstd's checksum covers a whole frame. The head of a frame of events ends with one of its own, so
// that a reader can trust the head without inflating the rest.
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint32_t head_checksum(const uint8_t *bytes, size_t size) {
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t sum = size;
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        sum = (sum ^ word) * multiplier;
        sum ^= sum >> 32;
    }
    return (uint32_t)sum;
}
