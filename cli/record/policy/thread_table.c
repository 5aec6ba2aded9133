#include "cli/record/policy/thread_table.h"

void *thread_table_get(struct thread_table *table, uint64_t process_key, uint32_t thread_key,
                       size_t state_size) {
    uint32_t index =
        index_map_add(&table->by_key, thread_key, process_key, (uint32_t)table->entries.count);
    if (index == table->entries.count)
        ARRAY_PUSH(table->entries, (struct thread_entry){process_key, thread_key, true,
                                                         allocate_zeroed(1, state_size)});
    table->entries.items[index].is_in_use = true;
    return table->entries.items[index].state;
}

void thread_table_sweep(struct thread_table *table, void (*release)(void *)) {
    index_map_free(&table->by_key);
    uint32_t kept = 0;
    ARRAY_EACH(entry, table->entries) {
        if (entry->is_in_use) {
            entry->is_in_use = false;
            index_map_add(&table->by_key, entry->thread_key, entry->process_key, kept);
            table->entries.items[kept++] = *entry;
        } else {
            release(entry->state);
        }
    }
    table->entries.count = kept;
}

void thread_table_free(struct thread_table *table, void (*release)(void *)) {
    ARRAY_EACH(entry, table->entries)
        release(entry->state);
    free(table->entries.items);
    index_map_free(&table->by_key);
}
