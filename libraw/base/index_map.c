#include "libraw/base/index_map.h"

#include <string.h>

struct index_slot {
    uint64_t large;
    uint32_t small;
    uint32_t index_plus_one; // 0 in a free slot
};

static uint64_t mix(uint64_t value) {
    value *= UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 32;
}

static struct index_slot *find_slot(const struct index_map *map, uint32_t small, uint64_t large) {
    for (uint64_t at = mix(mix(large) + small);; at++) {
        struct index_slot *slot = &map->slots[at & map->mask];
        if (!slot->index_plus_one || (slot->large == large && slot->small == small))
            return slot;
    }
}

uint32_t index_map_get(const struct index_map *map, uint32_t small, uint64_t large) {
    return map->slots ? find_slot(map, small, large)->index_plus_one - 1 : NO_INDEX;
}

static void grow(struct index_map *map) {
    struct index_map old = *map;
    map->mask = old.slots ? 2 * old.mask + 1 : 15;
    map->slots = allocate_zeroed(map->mask + 1, sizeof *map->slots);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].index_plus_one)
            *find_slot(map, old.slots[i].small, old.slots[i].large) = old.slots[i];
    free(old.slots);
}

uint32_t index_map_add(struct index_map *map, uint32_t small, uint64_t large, uint32_t fresh) {
    if (2 * map->count >= map->mask)
        grow(map);
    struct index_slot *slot = find_slot(map, small, large);
    if (!slot->index_plus_one) {
        *slot = (struct index_slot){large, small, fresh + 1};
        map->count++;
    }
    return slot->index_plus_one - 1;
}

void index_map_remove(struct index_map *map, uint32_t small, uint64_t large) {
    struct index_slot *slot = map->slots ? find_slot(map, small, large) : NULL;
    if (!slot || !slot->index_plus_one)
        return;
    slot->index_plus_one = 0;
    map->count--;
    // Keys that were pushed past this slot must stay reachable.
    for (size_t at = (size_t)(slot - map->slots) + 1; map->slots[at & map->mask].index_plus_one;
         at++) {
        struct index_slot moved = map->slots[at & map->mask];
        map->slots[at & map->mask].index_plus_one = 0;
        *find_slot(map, moved.small, moved.large) = moved;
    }
}

void index_map_free(struct index_map *map) {
    free(map->slots);
    *map = (struct index_map){0};
}

uint64_t hash_of(const void *bytes, size_t size) {
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MINIMUM(sizeof word, size - at));
        hash = mix(hash ^ word);
    }
    return hash;
}

// Strings of one hash are told apart by counting up the small key.
static uint32_t probe(const struct intern_table *table, const void *bytes, size_t size,
                      uint64_t hash, uint32_t *attempt) {
    for (*attempt = 0;; ++*attempt) {
        uint32_t index = index_map_get(&table->map, *attempt, hash);
        if (index == NO_INDEX || (table->entries.items[index].size == size &&
                                  memcmp(table->entries.items[index].bytes, bytes, size) == 0))
            return index;
    }
}

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size) {
    uint32_t attempt;
    return probe(table, bytes, size, hash_of(bytes, size), &attempt);
}

uint32_t intern_add(struct intern_table *table, const void *bytes, size_t size) {
    uint64_t hash = hash_of(bytes, size);
    uint32_t attempt, index = probe(table, bytes, size, hash, &attempt);
    if (index == NO_INDEX) {
        index = index_map_add(&table->map, attempt, hash, (uint32_t)table->entries.count);
        char *copy = memcpy(allocate_zeroed(size + 1, 1), bytes, size);
        ARRAY_PUSH(table->entries, (struct interned){copy, size});
        table->memory_bytes += size + 2 * (sizeof(struct interned) + 2 * sizeof(struct index_slot));
    }
    return index;
}

uint32_t intern_text_index(struct intern_table *table, const char *text) {
    return intern_add(table, text, strlen(text));
}

const char *intern_text(struct intern_table *table, const char *text) {
    uint32_t index = intern_text_index(table, text);
    return table->entries.items[index].bytes;
}

void intern_table_free(struct intern_table *table) {
    ARRAY_EACH(entry, table->entries)
        free(entry->bytes);
    free(table->entries.items);
    index_map_free(&table->map);
    *table = (struct intern_table){0};
}
