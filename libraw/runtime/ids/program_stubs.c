#include "libraw/runtime/ids/program_stubs.h"

#include <link.h>
#include <sys/auxv.h>

#include "libraw/runtime/ids/imports.h"

static struct {
    bool is_surveyed;
    struct loaded_module program;
    uintptr_t lowest, highest;
    const struct link_map *modules;
    size_t module_count; // at the survey: those that come later may be unloaded under us
} stubs;

static void note_stub(void *context, const struct import *import) {
    (void)context;
    if (import->is_defined_here || !import->address)
        return;
    stubs.lowest = stubs.lowest && stubs.lowest < import->address ? stubs.lowest : import->address;
    stubs.highest = stubs.highest > import->address ? stubs.highest : import->address;
}

static void survey(void) {
    stubs.is_surveyed = true;
    if (!loaded_module_find(getauxval(AT_ENTRY), &stubs.program) || stubs.program.bias)
        return;
    imports_visit(&stubs.program, note_stub, NULL);
    const struct r_debug *loader = (const void *)dynamic_value(&stubs.program, DT_DEBUG);
    stubs.modules = loader && stubs.highest ? loader->r_map : NULL;
    for (const struct link_map *map = stubs.modules; map; map = map->l_next)
        stubs.module_count++;
}

struct search {
    uintptr_t stub, function;
    bool is_stub;
};

static void match_stub(void *context, const struct import *import) {
    struct search *search = context;
    search->is_stub |= !import->is_defined_here && import->address == search->stub;
}

// The library that has the function reads its address, for the hooks, from a slot like any other.
static void match_definition(void *context, const struct import *import) {
    struct search *search = context;
    if (import->is_defined_here && (uintptr_t)*import->slot == search->stub)
        search->function = import->address;
}

uintptr_t function_behind_stub(uintptr_t address) {
    if (!stubs.is_surveyed)
        survey();
    struct search search = {.stub = address};
    if (address >= stubs.lowest && address <= stubs.highest)
        imports_visit(&stubs.program, match_stub, &search);
    const struct link_map *map = search.is_stub ? stubs.modules : NULL;
    for (size_t i = 0; map && i < stubs.module_count && !search.function; i++, map = map->l_next) {
        struct loaded_module library;
        if (loaded_module_find((uintptr_t)map->l_ld, &library))
            imports_visit(&library, match_definition, &search);
    }
    return search.function ?: address;
}
