// Just enough of protobuf's wire format.
#pragma once

#include "libfmt/text/text.h"
#include "libraw/format/packer.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

static inline void proto_varint(byte_array *out, uint64_t value) {
    ARRAY_RESERVE(*out, out->count + MAX_VARINT_BYTES);
    struct packer packer = packer_over(out->items + out->count, MAX_VARINT_BYTES);
    pack_varint(&packer, value);
    out->count += packer_size(&packer);
}

static inline void proto_number(byte_array *out, uint32_t field, uint64_t value) {
    proto_varint(out, field << 3 | WIRE_VARINT);
    proto_varint(out, value);
}

static inline void proto_fixed64(byte_array *out, uint32_t field, const void *value) {
    proto_varint(out, field << 3 | WIRE_FIXED64);
    bytes_append(out, value, sizeof(uint64_t));
}

static inline void proto_string(byte_array *out, uint32_t field, const char *text) {
    AUTO_FREE char *valid = text_valid(text);
    proto_varint(out, field << 3 | WIRE_BYTES);
    proto_varint(out, strlen(valid));
    bytes_append(out, valid, strlen(valid));
}

// Starts a nested message. Pass the result to proto_close.
static inline size_t proto_open(byte_array *out, uint32_t field) {
    proto_varint(out, field << 3 | WIRE_BYTES);
    proto_varint(out, 0);
    return out->count;
}

// One byte was kept for the length. Few messages need more, and are moved.
static inline void proto_close(byte_array *out, size_t start) {
    size_t size = out->count - start;
    uint8_t length[MAX_VARINT_BYTES];
    struct packer packer = packer_over(length, sizeof length);
    pack_varint(&packer, size);
    size_t more = packer_size(&packer) - 1;
    if (more) {
        ARRAY_RESERVE(*out, out->count + more);
        memmove(out->items + start + more, out->items + start, size);
        out->count += more;
    }
    for (size_t i = 0; i <= more; i++)
        out->items[start - 1 + i] = length[i];
}
