#include "libraw/runtime/ids/module_header.h"

#include <stdatomic.h>
#include <string.h>

#include "libraw/runtime/support/mappings.h"

enum { CACHED_MAPPINGS = 64 };

// glibc's struct dl_find_object, which older headers lack.
struct found_object {
    uint64_t flags;
    void *map_start, *map_end;
    const struct link_map *link_map;
    uint64_t rest[8];
};

__attribute__((weak)) int find_object(void *address,
                                      struct found_object *found) __asm__("_dl_find_object");

struct search {
    uintptr_t address;
    uintptr_t start, end, header; // of the mapping that was read last
    uint64_t first_page_inode;    // if that mapping started a file
    uint32_t era;
};

// Whoever finds the cache busy does without it.
static struct {
    atomic_flag is_busy;
    _Atomic uint32_t era;
    uint32_t next;
    struct search searches[CACHED_MAPPINGS];
} cache;

void module_header_forget_all(void) {
    cache.era++;
}

static bool covers_address(const struct search *search, uintptr_t address) {
    return address >= search->start && address < search->end;
}

static bool recall(struct search *search) {
    if (atomic_flag_test_and_set(&cache.is_busy))
        return false;
    for (const struct search *old = cache.searches; old < cache.searches + CACHED_MAPPINGS; old++)
        if (old->era == search->era && covers_address(old, search->address))
            search->header = old->header;
    atomic_flag_clear(&cache.is_busy);
    return search->header;
}

static void remember(const struct search *search) {
    if (atomic_flag_test_and_set(&cache.is_busy))
        return;
    cache.searches[cache.next++ % CACHED_MAPPINGS] = *search;
    atomic_flag_clear(&cache.is_busy);
}

// A small library may map its first page several times. The lowest is the header.
static bool visit_mapping(void *context, const struct mapping *mapping) {
    struct search *search = context;
    if (mapping->start > search->address)
        return false;
    uint64_t inode = mapping->offset ? 0 : mapping->inode;
    if (inode && inode != search->first_page_inode)
        search->header = mapping->is_readable ? mapping->start : 0;
    search->first_page_inode = inode;
    search->start = mapping->start;
    search->end = mapping->end;
    return true;
}

// Without /proc there is only the loader's list, which a dlclose in another thread may be changing.
static void search_loader_list(uintptr_t address, const Elf64_Dyn *program,
                               struct module_header *header) {
    const struct r_debug *loader = NULL;
    for (; program && program->d_tag; program++)
        if (program->d_tag == DT_DEBUG)
            loader = (const void *)program->d_un.d_ptr;
    for (const struct link_map *map = loader ? loader->r_map : NULL;
         map && loader->r_state != RT_DELETE; map = map->l_next)
        if (map->l_addr <= address && address < (uintptr_t)map->l_ld + sizeof *map->l_ld &&
            map->l_addr > (uintptr_t)header->elf)
            *header = (struct module_header){(const void *)map->l_addr, map->l_name};
}

bool module_header_find(uintptr_t address, const Elf64_Dyn *program, struct module_header *header) {
    *header = (struct module_header){NULL, ""};
    struct search search = {.address = address, .era = cache.era};
    if (find_object) {
        struct found_object found;
        if (find_object((void *)address, &found) == 0)
            *header = (struct module_header){found.map_start, found.link_map->l_name};
    } else if (recall(&search)) {
        header->elf = (const void *)search.header;
    } else if (!mappings_visit(visit_mapping, &search)) {
        search_loader_list(address, program, header);
    } else if (covers_address(&search, address)) {
        remember(&search);
        header->elf = (const void *)search.header;
    }
    return header->elf && memcmp(header->elf->e_ident, ELFMAG, SELFMAG) == 0;
}
