#include "libraw/runtime/ids/registry.h"

#include <errno.h>

#include "libraw/runtime/ids/catalog_writer.h"
#include "libraw/runtime/ids/code_range.h"
#include "libraw/runtime/ids/library_keys.h"
#include "libraw/runtime/ids/loaded_module.h"
#include "libraw/runtime/ids/module_header.h"
#include "libraw/runtime/ids/program_stubs.h"
#include "libraw/runtime/support/process_page.h"

enum {
    MAX_SPAN_BYTES = 32 << 20,
    MAX_METADATA_BYTES = 1 << 20,
    PLACE_ADDRESS_BITS = 63 - CATALOG_ID_BITS,
};

struct id_table ids_by_address = EMPTY_ID_TABLE, skipped_by_address = EMPTY_ID_TABLE,
                idle_sites = EMPTY_ID_TABLE;

static struct {
    size_t span_bytes, metadata_bytes;
    uint32_t function_count;
    uint32_t unloads, unloads_under_way;
    struct id_table by_place;   // functions, by module and address as linked
    struct id_table by_content; // modules and spans, by a hash of their text
    struct id_table by_load;    // modules, by loaded_module.key
    struct id_table skipped;    // functions, by their ids
} registry = {.skipped = EMPTY_ID_TABLE,
              .by_place = EMPTY_DENSE_ID_TABLE,
              .by_content = EMPTY_ID_TABLE,
              .by_load = EMPTY_ID_TABLE};

// Adds an entry, and files it under `key`. Returns 0 when out of memory.
static uint32_t add(const struct catalog_entry *entry, const void *packed, struct id_table *table,
                    uint64_t key) {
    uint32_t id = catalog_writer_add(entry, packed);
    return id && id_table_put(table, key, id) ? id : 0;
}

// Finds or adds the entry with this content. After a clash of hashes, the next key is tried.
static uint32_t intern(enum catalog_kind kind, const struct packer *packed, uint64_t key) {
    uint16_t size = (uint16_t)packer_size(packed);
    for (uint32_t id; (id = id_table_find(&registry.by_content, key)); key = hash_key(key + 2)) {
        const struct catalog_entry *entry = catalog_writer_entry(id);
        if (entry->kind == kind && entry->size == size &&
            !memcmp(entry->packed, packed->start, size))
            return id;
    }
    registry.span_bytes += kind == CATALOG_SPAN ? (size_t)catalog_units(size) * CATALOG_UNIT : 0;
    return add(&(struct catalog_entry){.kind = (uint16_t)kind, .size = size}, packed->start,
               &registry.by_content, key);
}

static uint32_t module_id(const struct loaded_module *module) {
    // Without a build-id, nothing in memory shows that a reloaded library is still the same file.
    uint64_t key = hash_key(module->key + (module->build_id_size ? 0 : 2 * registry.unloads));
    bool is_telling = module->build_id_size || module->is_program || !registry.unloads_under_way;
    uint32_t id = is_telling ? id_table_find(&registry.by_load, key) : 0;
    if (!id) {
        uint8_t buffer[MAX_PATH_BYTES + MAX_BUILD_ID_BYTES + 64];
        struct packer packed = packer_over(buffer, sizeof buffer);
        loaded_module_pack(module, &packed);
        id = intern(CATALOG_MODULE, &packed,
                    hash_key(hash_bytes(HASH_SEED, buffer, packer_size(&packed))));
        if (id && is_telling)
            id_table_put(&registry.by_load, key, id);
    }
    return id;
}

// `module` is NULL for a function that lies in none.
static int add_function(uintptr_t address, const struct loaded_module *module) {
    struct catalog_entry entry = {.kind = CATALOG_FUNCTION, .address = address};
    if (module) {
        if (!(entry.module = module_id(module)))
            return -ENOMEM;
        entry.address -= module->bias;
    }
    uint64_t place = (uint64_t)entry.module << PLACE_ADDRESS_BITS ^ entry.address;
    uint32_t id = id_table_find(&registry.by_place, place);
    if (id && catalog_writer_entry(id)->module == entry.module &&
        catalog_writer_entry(id)->address == entry.address)
        return (int)id;
    if (++registry.function_count > MAX_FUNCTIONS)
        return -EOVERFLOW;
    return (int)add(&entry, "", &registry.by_place, place) ?: -ENOMEM;
}

bool registry_is_skipped(uint32_t id) {
    return id && id_table_find(&registry.skipped, id);
}

static uintptr_t address_of(uintptr_t key) {
    return key & KEY_IS_ENTRY_SITE ? function_of_entry_site(key & ~KEY_IS_ENTRY_SITE)
                                   : function_behind_stub(key);
}

// A key in a library is cached only if it can be forgotten when the library goes.
static bool prepare_to_cache(uint64_t key, const struct loaded_module *module) {
    return !module || module->is_program ||
           (!registry.unloads_under_way && library_keys_add(module, key));
}

int registry_function(uintptr_t key) {
    int id = (int)(id_table_find(&ids_by_address, key) ?: id_table_find(&skipped_by_address, key));
    if (id)
        return id;
    process_lock();
    if (registry.unloads_under_way)
        module_header_forget_all();
    uintptr_t address = address_of(key);
    struct loaded_module found, *module = loaded_module_find(address, &found) ? &found : NULL;
    id = add_function(address, module);
    if (id > 0 && prepare_to_cache(key, module))
        id_table_put(registry_is_skipped((uint32_t)id) ? &skipped_by_address : &ids_by_address, key,
                     (uint32_t)id);
    process_unlock();
    return id;
}

void registry_skip(uint32_t (*next)(void)) {
    bool has_new = false;
    for (uint32_t id; (id = next());)
        has_new |= id >= FIRST_CATALOG_ID && id_table_put(&registry.skipped, id, id);
    if (has_new)
        id_table_move(&ids_by_address, registry_is_skipped, &skipped_by_address);
}

bool registry_has_skipped(void) {
    return registry.skipped.current->count;
}

bool registry_is_known_as_skipped(uintptr_t key) {
    return id_table_find(&skipped_by_address, key);
}

void registry_note_idle_site(uintptr_t site) {
    process_lock();
    struct loaded_module module;
    if (prepare_to_cache(site, loaded_module_find(site, &module) ? &module : NULL))
        id_table_put(&idle_sites, site, 1);
    process_unlock();
}

ALWAYS_INLINE uint64_t hash_label(uint64_t hash, const char *text) {
    for (size_t i = 0; i <= MAX_LABEL_BYTES && text[i]; i++)
        hash = hash_byte(hash, (uint8_t)text[i]);
    return hash_byte(hash, 0);
}

ALWAYS_INLINE uint64_t span_key(const char *category, const char *name) {
    return hash_key(hash_label(hash_label(HASH_SEED, category), name));
}

// Returns what follows `text` in `packed`, or NULL if it is not there.
ALWAYS_INLINE const char *skip_label(const char *packed, const char *text) {
    for (; *packed == *text; packed++, text++)
        if (!*packed)
            return packed + 1;
    return NULL;
}

ALWAYS_INLINE bool is_span_of(uint32_t id, const char *category, const char *name) {
    if (!id || catalog_writer_entry(id)->kind != CATALOG_SPAN)
        return false;
    const char *rest = skip_label((const char *)catalog_writer_entry(id)->packed, category);
    return rest && skip_label(rest, name);
}

static __attribute__((noinline)) uint32_t find_span(const char *category, const char *name) {
    uint32_t id = id_table_find(&registry.by_content, span_key(category, name));
    return is_span_of(id, category, name) ? id : 0;
}

uint32_t registry_find_span(const char *category, const char *name, volatile uint32_t *guess) {
    uint32_t id = *guess;
    if (UNLIKELY(!is_span_of(id, category, name)))
        *guess = id = find_span(category, name);
    return id;
}

int registry_span(const char *category, const char *name) {
    process_lock();
    if (registry.span_bytes > MAX_SPAN_BYTES && !find_span(category, name)) {
        category = "";
        name = "[too many span names]";
    }
    uint8_t buffer[2 * (MAX_LABEL_BYTES + 1)];
    struct packer packed = packer_over(buffer, sizeof buffer);
    pack_string(&packed, category, MAX_LABEL_BYTES);
    const char *cut_name = (const char *)packed.at;
    pack_string(&packed, name, MAX_LABEL_BYTES);
    uint32_t id = intern(CATALOG_SPAN, &packed, span_key((const char *)buffer, cut_name));
    process_unlock();
    return (int)id ?: -ENOMEM;
}

bool registry_add_metadata(const char *key, const char *value) {
    uint8_t buffer[MAX_LABEL_BYTES + MAX_TEXT_BYTES + 2];
    struct packer packed = packer_over(buffer, sizeof buffer);
    pack_string(&packed, key, MAX_LABEL_BYTES);
    pack_string(&packed, value, MAX_TEXT_BYTES);
    struct catalog_entry entry = {.kind = CATALOG_METADATA, .size = (uint16_t)packer_size(&packed)};
    process_lock();
    registry.metadata_bytes += sizeof entry + entry.size;
    bool added =
        registry.metadata_bytes <= MAX_METADATA_BYTES && catalog_writer_add(&entry, buffer);
    process_unlock();
    return added;
}

static void forget_key(uint64_t key) {
    id_table_forget(&ids_by_address, key);
    id_table_forget(&skipped_by_address, key);
    id_table_forget(&idle_sites, key);
}

void registry_note_load(const struct loaded_module *library) {
    process_lock();
    registry.unloads++;
    library_keys_forget_between(library->start, library->end, forget_key);
    process_unlock();
}

void registry_forget_unloaded(void) {
    process_lock();
    registry.unloads++;
    library_keys_forget_unloaded(forget_key);
    process_unlock();
}

void registry_begin_unload(void) {
    process_lock();
    registry.unloads_under_way++;
    library_keys_forget_between(0, UINTPTR_MAX, forget_key);
    process_unlock();
}

void registry_end_unload(void) {
    process_lock();
    registry.unloads++;
    registry.unloads_under_way -= registry.unloads_under_way > 0;
    process_unlock();
}

void registry_after_fork(void) {
    registry.unloads_under_way = 0;
}
