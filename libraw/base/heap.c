#include "libraw/base/heap.h"

#include <stdbool.h>

static bool precedes(struct heap_item a, struct heap_item b) {
    return a.key != b.key ? a.key < b.key : a.index < b.index;
}

void heap_push(min_heap *heap, uint64_t key, uint32_t index) {
    struct heap_item item = {key, index};
    size_t at = heap->count;
    ARRAY_PUSH(*heap, item);
    for (; at && precedes(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

struct heap_item heap_pop(min_heap *heap) {
    struct heap_item least = heap->items[0], item = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && precedes(heap->items[child + 1], heap->items[child]);
        if (!precedes(heap->items[child], item))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = item;
    return least;
}
