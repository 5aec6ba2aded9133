// The one bounds-checked cursor that all parsing goes through. After the first fault it gives only
// zeros and empty strings, so a caller checks `failed` once, at the end.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct unpacker {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct unpacker unpacker_over(const uint8_t *bytes, size_t size) {
    return (struct unpacker){bytes, bytes + size, false};
}

static inline size_t unpacker_left(const struct unpacker *unpacker) {
    return (size_t)(unpacker->end - unpacker->at);
}

static inline void unpacker_fail(struct unpacker *unpacker) {
    unpacker->at = unpacker->end;
    unpacker->failed = true;
}

static inline uint64_t unpack_varint(struct unpacker *unpacker) {
    uint64_t value = 0;
    if (unpacker->at < unpacker->end && *unpacker->at < 0x80)
        return *unpacker->at++;
    for (int shift = 0; shift < 64 && unpacker->at < unpacker->end; shift += 7) {
        uint8_t byte = *unpacker->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    unpacker_fail(unpacker);
    return 0;
}

static inline uint32_t unpack_at_most(struct unpacker *unpacker, uint32_t limit) {
    uint64_t value = unpack_varint(unpacker);
    if (value > limit)
        unpacker_fail(unpacker);
    return unpacker->failed ? 0 : (uint32_t)value;
}

static inline uint32_t unpack_u32(struct unpacker *unpacker) {
    return unpack_at_most(unpacker, UINT32_MAX);
}

// Returns a cursor over the next `size` bytes.
static inline struct unpacker unpack_bytes(struct unpacker *unpacker, size_t size) {
    if (size > unpacker_left(unpacker)) {
        unpacker_fail(unpacker);
        return *unpacker;
    }
    unpacker->at += size;
    return unpacker_over(unpacker->at - size, size);
}

// Points into the bytes.
static inline const char *unpack_string(struct unpacker *unpacker, size_t limit) {
    const char *text = (const char *)unpacker->at;
    size_t left = unpacker_left(unpacker), length = left ? strnlen(text, left) : 0;
    if (length == left || length > limit) {
        unpacker_fail(unpacker);
        return "";
    }
    unpacker->at += length + 1;
    return text;
}
