#include "libraw/runtime/ids/id_table.h"

#include "libraw/os/kernel.h"

enum { FIRST_CAPACITY = 1024, SLOTS_MOVED_PER_KEY = 64 };

struct id_slots no_ids;

// The key's slot, even if it is forgotten, or else the empty one that it would get.
static struct id_slot *slot_for_key(struct id_slots *slots, uint64_t key) {
    for (uint64_t offset = id_hash(key);; offset += sizeof(struct id_slot)) {
        struct id_slot *slot = id_slot_at(slots, offset);
        if (!slot->key || (slot->key & ~ID_FORGOTTEN) == key)
            return slot;
    }
}

static void store(struct id_slots *slots, uint64_t key, uint32_t id) {
    struct id_slot *slot = slot_for_key(slots, key);
    slots->count += !slot->key;
    atomic_store_explicit(&slot->id, id, memory_order_relaxed);
    atomic_store_explicit(&slot->key, key, memory_order_release);
}

static bool is_in_use(const struct id_slot *slot) {
    return slot->key && !(slot->key & ID_FORGOTTEN);
}

static bool begin_growth(struct id_table *table) {
    uint32_t capacity = 2 * table->current->capacity ?: FIRST_CAPACITY;
    struct id_slots *slots = kernel_allocate(sizeof *slots + capacity * sizeof *slots->slots);
    if (!slots)
        return false;
    slots->capacity = capacity;
    slots->offset_mask = (capacity - 1) * sizeof *slots->slots;
    table->moved_slots = 0;
    table->next = slots;
    return true;
}

static void go_on_growing(struct id_table *table) {
    struct id_slots *old = table->current, *next = table->next;
    for (int i = 0; i < SLOTS_MOVED_PER_KEY && table->moved_slots < old->capacity; i++) {
        const struct id_slot *slot = &old->slots[table->moved_slots];
        if (is_in_use(slot))
            store(next, slot->key, slot->id);
        table->moved_slots++;
    }
    if (table->moved_slots == old->capacity) {
        table->next = NULL;
        table->current = next;
    }
}

bool id_table_put(struct id_table *table, uint64_t key, uint32_t id) {
    const struct id_slots *slots = table->current;
    if (!table->next && slots->count * table->slots_per_key >= slots->capacity &&
        !begin_growth(table))
        return false;
    if (table->next) {
        store(table->next, key, id);
        go_on_growing(table);
    }
    store(table->current, key, id);
    return true;
}

void id_table_forget(struct id_table *table, uint64_t key) {
    struct id_slots *both[] = {table->next, table->current};
    for (size_t i = 0; i < 2; i++) {
        struct id_slot *slot = both[i] ? slot_for_key(both[i], key) : NULL;
        if (slot && slot->key)
            slot->key |= ID_FORGOTTEN;
    }
}

void id_table_move(struct id_table *table, bool (*is_chosen)(uint32_t id), struct id_table *heir) {
    struct id_slots *slots = table->current;
    for (struct id_slot *slot = slots->slots; slot < slots->slots + slots->capacity; slot++)
        if (is_in_use(slot) && is_chosen(slot->id) && id_table_put(heir, slot->key, slot->id))
            id_table_forget(table, slot->key);
}
