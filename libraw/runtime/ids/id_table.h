// A hash table from nonzero keys to ids, which hooks read with no lock while one writer adds to it.
//
// A slot keeps its key for ever, and an outgrown table is never freed: a hook may still be in it.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "libraw/runtime/support/arch.h"

struct id_slot {
    _Atomic uint64_t key;
    _Atomic uint32_t id;
};

struct id_slots {
    uint64_t offset_mask;
    uint32_t capacity, count;
    struct id_slot slots[1]; // or rather `capacity` of them
};

struct id_table {
    struct id_slots *_Atomic current; // never NULL, so that a hook need not check
    uint32_t slots_per_key;
    // The table grows a little with each new key, so that no one call waits for all of it.
    uint32_t moved_slots;
    struct id_slots *next;
};

extern HIDDEN struct id_slots no_ids;

// The first is for hooks, in which a second probe is a mispredicted branch.
#define EMPTY_ID_TABLE \
    { &no_ids, 8 }
#define EMPTY_DENSE_ID_TABLE \
    { &no_ids, 2 }

// No key has this bit. Setting it hides a slot until its key is put again.
#define ID_FORGOTTEN (UINT64_C(1) << 63)

// Keys for text: FNV-1a, then hash_key.
#define HASH_SEED UINT64_C(0xcbf29ce484222325)

ALWAYS_INLINE uint64_t hash_byte(uint64_t hash, uint8_t byte) {
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = hash_byte(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

ALWAYS_INLINE uint64_t hash_key(uint64_t hash) {
    return (hash | 1) & ~ID_FORGOTTEN;
}

ALWAYS_INLINE uint64_t id_hash(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

// Offsets are in bytes, which saves a hook two shifts.
ALWAYS_INLINE struct id_slot *id_slot_at(struct id_slots *slots, uint64_t offset) {
    return (struct id_slot *)((char *)slots->slots + (offset & slots->offset_mask));
}

// Returns 0 if the key is absent.
ALWAYS_INLINE uint32_t id_table_find(const struct id_table *table, uint64_t key) {
    struct id_slots *slots = atomic_load_explicit(&table->current, memory_order_acquire);
    for (uint64_t offset = id_hash(key);; offset += sizeof(struct id_slot)) {
        const struct id_slot *slot = id_slot_at(slots, offset);
        uint64_t found = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (LIKELY(found == key)) {
            uint32_t id = atomic_load_explicit(&slot->id, memory_order_relaxed);
            if (!id)
                __builtin_unreachable();
            return id;
        }
        if (!found)
            return 0;
    }
}

// Returns false when out of memory.
bool id_table_put(struct id_table *table, uint64_t key, uint32_t id);

void id_table_forget(struct id_table *table, uint64_t key);

// Moves the keys whose ids are chosen.
void id_table_move(struct id_table *table, bool (*is_chosen)(uint32_t id), struct id_table *heir);
