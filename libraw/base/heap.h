// A priority queue of indices: least key first, and least index among equal keys.
#pragma once

#include "libraw/base/memory.h"

struct heap_item {
    uint64_t key;
    uint32_t index;
};

// Starts zeroed; items[0] is the least. Free `items` when done.
typedef ARRAY(struct heap_item) min_heap;

void heap_push(min_heap *heap, uint64_t key, uint32_t index);
struct heap_item heap_pop(min_heap *heap);
