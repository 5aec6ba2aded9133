// The runtime's own copies of the string functions, zstd's included. They are hidden, so calls
// never reach the program's versions, which may be instrumented or be counting.
#include <stddef.h>
#include <stdint.h>

#include "libraw/runtime/support/arch.h"

typedef struct __attribute__((packed, may_alias)) {
    uint8_t bytes[32];
} chunk;

HIDDEN void *memcpy(void *target, const void *source, size_t size);
HIDDEN void *memmove(void *target, const void *source, size_t size);
HIDDEN void *memset(void *target, int byte, size_t size);
HIDDEN int memcmp(const void *first, const void *second, size_t size);
HIDDEN int bcmp(const void *first, const void *second, size_t size);
HIDDEN size_t strlen(const char *text);
HIDDEN size_t strnlen(const char *text, size_t limit);
HIDDEN int strcmp(const char *first, const char *second);
HIDDEN int strncmp(const char *first, const char *second, size_t limit);
HIDDEN char *strchr(const char *text, int character);
HIDDEN char *strrchr(const char *text, int character);
HIDDEN void *memchr(const void *bytes, int byte, size_t size);

void *memcpy(void *target, const void *source, size_t size) {
    uint8_t *to = target;
    const uint8_t *from = source;
    for (; size >= sizeof(chunk); size -= sizeof(chunk), to += sizeof(chunk), from += sizeof(chunk))
        *(chunk *)to = *(const chunk *)from;
    while (size--)
        *to++ = *from++;
    return target;
}

void *memmove(void *target, const void *source, size_t size) {
    uint8_t *to = target;
    const uint8_t *from = source;
    if (to < from)
        for (size_t i = 0; i < size; i++)
            to[i] = from[i];
    else
        while (size--)
            to[size] = from[size];
    return target;
}

void *memset(void *target, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)target)[i] = (uint8_t)byte;
    return target;
}

int memcmp(const void *first, const void *second, size_t size) {
    const uint8_t *a = first, *b = second;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

int bcmp(const void *first, const void *second, size_t size) {
    return memcmp(first, second, size);
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

size_t strlen(const char *text) {
    return strnlen(text, SIZE_MAX);
}

int strncmp(const char *first, const char *second, size_t limit) {
    for (size_t i = 0; i < limit && (first[i] || second[i]); i++)
        if (first[i] != second[i])
            return (uint8_t)first[i] - (uint8_t)second[i];
    return 0;
}

int strcmp(const char *first, const char *second) {
    return strncmp(first, second, SIZE_MAX);
}

// A word at a time, for the encoder's sake.
void *memchr(const void *bytes, int byte, size_t size) {
    const uint64_t ones = UINT64_MAX / 0xff;
    const uint8_t *at = bytes;
    for (uint64_t word; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        __builtin_memcpy(&word, at, sizeof word);
        word ^= ones * (uint8_t)byte;
        if ((word - ones) & ~word & ones << 7)
            break;
    }
    for (; size--; at++)
        if (*at == (uint8_t)byte)
            return (void *)at;
    return NULL;
}

char *strchr(const char *text, int character) {
    return memchr(text, character, strlen(text) + 1);
}

char *strrchr(const char *text, int character) {
    for (size_t i = strlen(text) + 1; i--;)
        if (text[i] == (char)character)
            return (char *)text + i;
    return NULL;
}
