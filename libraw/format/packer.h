// Writes bytes, numbers and text into a fixed buffer. What does not fit is dropped and sets
// `overflowed`, so a caller checks once, at the end.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_VARINT_BYTES = 10 };

struct packer {
    uint8_t *start, *at, *end;
    bool overflowed;
};

static inline struct packer packer_over(void *buffer, size_t size) {
    return (struct packer){buffer, buffer, (uint8_t *)buffer + size, false};
}

static inline size_t packer_size(const struct packer *packer) {
    return (size_t)(packer->at - packer->start);
}

static inline void pack_bytes(struct packer *packer, const void *bytes, size_t size) {
    if (size > (size_t)(packer->end - packer->at)) {
        packer->overflowed = true;
    } else if (size) {
        memcpy(packer->at, bytes, size);
        packer->at += size;
    }
}

static inline void pack_byte(struct packer *packer, uint8_t byte) {
    if (packer->at == packer->end)
        packer->overflowed = true;
    else
        *packer->at++ = byte;
}

static inline void pack_varint(struct packer *packer, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        pack_byte(packer, (uint8_t)(value | 0x80));
    pack_byte(packer, (uint8_t)value);
}

static inline void pack_blob(struct packer *packer, const void *bytes, size_t size) {
    pack_varint(packer, size);
    pack_bytes(packer, bytes, size);
}

// The length of `text`, cut to `limit` bytes between two UTF-8 characters.
static inline size_t cut_length(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    for (int back = 0; back < 3 && length && (text[length] & 0xc0) == 0x80; back++)
        length--;
    return length;
}

// A string of the format: at most `limit` bytes, then a zero.
static inline void pack_string(struct packer *packer, const char *text, size_t limit) {
    pack_bytes(packer, text, cut_length(text, limit));
    pack_byte(packer, 0);
}

// Plain text, for paths and messages.
static inline void pack_text(struct packer *packer, const char *text) {
    pack_bytes(packer, text, strlen(text));
}

static inline void pack_decimal(struct packer *packer, uint64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + value % 10);
    while (value /= 10);
    pack_bytes(packer, digits + first, sizeof digits - first);
}

// Ends plain text. Returns it, or "" if it did not fit.
static inline const char *packer_text(struct packer *packer) {
    pack_byte(packer, 0);
    if (packer->overflowed)
        *packer->start = 0;
    return (const char *)packer->start;
}

// Copies a string into an array, cutting it to fit.
static inline void copy_string(char *target, size_t capacity, const char *text) {
    struct packer packer = packer_over(target, capacity);
    pack_string(&packer, text, capacity - 1);
}
