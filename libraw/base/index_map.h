// Hash tables that give each distinct key a small number. Both kinds start zeroed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "libraw/base/memory.h"

#define NO_INDEX UINT32_MAX

// From a pair of numbers to an index.
struct index_map {
    struct index_slot *slots;
    size_t mask, count;
};

uint32_t index_map_get(const struct index_map *map, uint32_t small, uint64_t large);

// Returns the key's index, which is `fresh` if the key is new.
uint32_t index_map_add(struct index_map *map, uint32_t small, uint64_t large, uint32_t fresh);

void index_map_remove(struct index_map *map, uint32_t small, uint64_t large);
void index_map_free(struct index_map *map);

uint64_t hash_of(const void *bytes, size_t size);

struct interned {
    char *bytes; // followed by a zero; never moves
    size_t size;
};

// Numbers byte strings from 0, in order of arrival, and keeps a copy of each.
struct intern_table {
    struct index_map map;
    ARRAY(struct interned) entries;
    size_t memory_bytes; // roughly what it has allocated
};

uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size);
uint32_t intern_add(struct intern_table *table, const void *bytes, size_t size);
uint32_t intern_text_index(struct intern_table *table, const char *text);

// Returns the table's own copy.
const char *intern_text(struct intern_table *table, const char *text);

void intern_table_free(struct intern_table *table);
