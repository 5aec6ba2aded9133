// A function's place and name in a module, and sorted lists of them.
#pragma once

#include <libelf.h>

#include "libraw/base/memory.h"

struct code_symbol {
    uint64_t address; // as at link time
    uint64_t size;    // 0 if unknown
    const char *name;
    uint8_t binding; // STB_LOCAL, STB_GLOBAL or STB_WEAK
};

typedef ARRAY(struct code_symbol) symbol_array;

// By address, then by name.
static inline int code_symbol_order(const void *first, const void *second) {
    const struct code_symbol *a = first, *b = second;
    return COMPARE(a->address, b->address) ?: strcmp(a->name, b->name);
}

// How many of the sorted symbols start at or below the address.
static inline size_t symbols_up_to(const symbol_array *symbols, uint64_t address) {
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline struct code_symbol *symbol_at(const symbol_array *symbols, uint64_t address) {
    size_t count = symbols_up_to(symbols, address);
    return count && symbols->items[count - 1].address == address ? &symbols->items[count - 1]
                                                                 : NULL;
}
