#include "libraw/runtime/ids/id_table.h"

#include "libraw/os/kernel.h"

enum {
    FIRST_CAPACITY = 1024,
    SLOTS_PER_KEY = 8, // a second probe is a mispredicted branch in a hook
};

struct id_slots no_ids;

static void store(struct id_slots *slots, uint64_t key, uint32_t id) {
    for (uint64_t offset = id_hash(key);; offset += sizeof(struct id_slot)) {
        struct id_slot *slot = id_slot_at(slots, offset);
        uint64_t found = slot->key & ~ID_FORGOTTEN;
        if (!found || found == key) {
            slots->count += !found;
            atomic_store_explicit(&slot->id, id, memory_order_relaxed);
            atomic_store_explicit(&slot->key, key, memory_order_release);
            return;
        }
    }
}

static bool grow(struct id_table *table) {
    const struct id_slots *old = table->current;
    uint32_t capacity = old->capacity ? 2 * old->capacity : FIRST_CAPACITY;
    struct id_slots *slots = kernel_allocate(sizeof *slots + capacity * sizeof *slots->slots);
    if (!slots)
        return false;
    slots->capacity = capacity;
    slots->offset_mask = (capacity - 1) * sizeof *slots->slots;
    for (uint64_t i = 0; i < old->capacity; i++) {
        uint64_t key = old->slots[i].key;
        if (key && !(key & ID_FORGOTTEN))
            store(slots, key, old->slots[i].id);
    }
    table->current = slots;
    return true;
}

bool id_table_put(struct id_table *table, uint64_t key, uint32_t id) {
    const struct id_slots *slots = table->current;
    if (slots->count * SLOTS_PER_KEY >= slots->capacity && !grow(table))
        return false;
    store(table->current, key, id);
    return true;
}

void id_table_forget(struct id_table *table, bool (*should_forget)(uint32_t id),
                     struct id_table *heir) {
    struct id_slots *slots = table->current;
    for (struct id_slot *slot = slots->slots; slot < slots->slots + slots->capacity; slot++)
        if (slot->key && !(slot->key & ID_FORGOTTEN) && should_forget(slot->id) &&
            (!heir || id_table_put(heir, slot->key, slot->id)))
            slot->key |= ID_FORGOTTEN;
}
