#include "libraw/runtime/ids/code_range.h"

#include <elf.h>
#include <string.h>

#include "libraw/runtime/ids/loaded_module.h"

// .eh_frame_hdr, in the one encoding that linkers write. Offsets count from its start.
struct unwind_index {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t unwind_section;
    uint32_t count;
    struct {
        int32_t code, description;
    } table[]; // sorted by code
};

// The start of an FDE, as compilers write it for all but the large code model.
struct __attribute__((packed)) unwind_description {
    uint32_t length, common_part;
    int32_t code; // counts from this field
    uint32_t code_size;
};

enum { MAX_BYTES_BEFORE_SITE = 64 };

static const struct unwind_index *unwind_index_for(uintptr_t address) {
    struct loaded_module module;
    if (!loaded_module_find(address, &module))
        return NULL;
    for (size_t i = 0; i < module.segment_count; i++)
        if (module.segments[i].p_type == PT_GNU_EH_FRAME)
            return (const void *)(module.bias + module.segments[i].p_vaddr);
    return NULL;
}

struct code_range code_range_at(uintptr_t address) {
    const struct unwind_index *index = unwind_index_for(address);
    if (!index || memcmp(index, "\x01\x1b\x03\x3b", 4) != 0 || !index->count)
        return (struct code_range){0};
    uint32_t first = 0;
    for (uint32_t last = index->count - 1; first < last;) {
        uint32_t middle = last - (last - first) / 2;
        if (index->table[middle].code <= (intptr_t)(address - (uintptr_t)index))
            first = middle;
        else
            last = middle - 1;
    }
    const char *start = (const char *)index + index->table[first].code;
    const struct unwind_description *description =
        (const void *)((const char *)index + index->table[first].description);
    struct code_range range = {(uintptr_t)start, (uintptr_t)start + description->code_size};
    bool is_understood = (const char *)&description->code + description->code == start;
    return is_understood && code_range_holds(range, address) ? range : (struct code_range){0};
}

// Steps back over the bytes, if they are there.
static const char *before(const char *code, const char *bytes) {
    size_t size = strlen(bytes);
    return memcmp(code - size, bytes, size) == 0 ? code - size : code;
}

uintptr_t function_of_entry_site(uintptr_t site) {
    struct code_range range = code_range_at(site - 1);
    if (site - range.start <= MAX_BYTES_BEFORE_SITE)
        return range.start;
    // With no unwind information, go by what gcc may put first in a function.
    const char *start = before((const char *)site - 4, "\xff\x15"); // call through the GOT
    start = before(start, "\xe8");                                  // call
    start = before(start, "\x67");                                  // a linker's filler
    start = before(start, "\x41\x52");                              // push %r10
    return (uintptr_t)before(start, "\xf3\x0f\x1e\xfa");            // endbr64
}
