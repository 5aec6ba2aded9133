#include "libfmt/symbols/nameless_code.h"

#include "libfmt/symbols/machine_code.h"
#include "libfmt/symbols/sections.h"
#include "libfmt/symbols/symbol_parts.h"
#include "libfmt/text/text.h"

struct stubs {
    const symbol_array *indirect;
    struct index_map function_of_slot; // from a place in the GOT to an index into `indirect`
    symbol_array *symbols;
};

// The relocation that fills an indirect function's slot has the resolver as its addend.
static void find_slots(struct stubs *stubs, Elf_Data *relocations) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        const struct code_symbol *function =
            type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE
                ? symbol_at(stubs->indirect, (uint64_t)relocation.r_addend)
                : NULL;
        if (function)
            index_map_add(&stubs->function_of_slot, 0, relocation.r_offset,
                          (uint32_t)(function - stubs->indirect->items));
    }
}

static void visit_stub(void *context, uint64_t from, uint64_t to) {
    struct stubs *stubs = context;
    uint32_t function = index_map_get(&stubs->function_of_slot, 0, to);
    if (function != NO_INDEX)
        ARRAY_PUSH(*stubs->symbols,
                   (struct code_symbol){from, 0, stubs->indirect->items[function].name, STB_LOCAL});
}

void name_indirect_stubs(Elf *elf, const symbol_array *indirect, symbol_array *symbols) {
    struct stubs stubs = {indirect, .symbols = symbols};
    if (!indirect->count)
        return;
    for (struct section section = {0}; next_section(elf, &section);)
        if (section.header.sh_type == SHT_RELA)
            find_slots(&stubs, elf_getdata(section.handle, NULL));
    for (struct section section = {0}; next_section(elf, &section);)
        if (is_plt(&section))
            machine_code_references(elf, &section, visit_stub, &stubs);
    index_map_free(&stubs.function_of_slot);
}

enum { MAX_REGION_NESTING = 16 };

struct region {
    uint32_t symbol;
    uint32_t user; // the symbol whose code refers to it, or NO_INDEX
    bool has_several_users;
};

struct regions {
    symbol_array *symbols;
    ARRAY(struct region) list;
    struct index_map by_address;
};

static void visit_use(void *context, uint64_t from, uint64_t to) {
    struct regions *regions = context;
    uint32_t index = index_map_get(&regions->by_address, 0, to);
    size_t count = index < regions->list.count ? symbols_up_to(regions->symbols, from) : 0;
    if (!count)
        return;
    struct region *region = &regions->list.items[index];
    const struct code_symbol *user = &regions->symbols->items[count - 1];
    if (from - user->address >= user->size || user->address == to)
        return;
    region->has_several_users |= region->user != NO_INDEX && region->user != count - 1;
    region->user = (uint32_t)count - 1;
}

// A region may be used by another region, whose function it then shares.
static const char *function_of(const struct regions *regions, const struct region *region) {
    for (int depth = 0; depth < MAX_REGION_NESTING; depth++) {
        if (region->user == NO_INDEX || region->has_several_users)
            break;
        const struct code_symbol *user = &regions->symbols->items[region->user];
        uint32_t outer = index_map_get(&regions->by_address, 0, user->address);
        if (outer == NO_INDEX)
            return strstr(user->name, MERGED_SEPARATOR) ? NULL : user->name;
        region = &regions->list.items[outer];
    }
    return NULL;
}

void name_openmp_regions(Elf *elf, symbol_array *symbols, struct intern_table *texts) {
    struct regions regions = {symbols};
    for (uint32_t i = 0; i < symbols->count; i++) {
        const struct code_symbol *symbol = &symbols->items[i];
        if (starts_with(symbol->name, ".omp") && symbol_parts(symbol->name).openmp) {
            index_map_add(&regions.by_address, 0, symbol->address, (uint32_t)regions.list.count);
            ARRAY_PUSH(regions.list, (struct region){i, NO_INDEX});
        }
    }
    for (struct section section = {0}; regions.list.count && next_section(elf, &section);)
        machine_code_references(elf, &section, visit_use, &regions);
    ARRAY_EACH(region, regions.list) {
        const char *function = function_of(&regions, region);
        const char **name = &symbols->items[region->symbol].name;
        AUTO_FREE char *whole = format_text("%s%s", function ?: "", *name);
        *name = intern_text(texts, whole);
    }
    free(regions.list.items);
    index_map_free(&regions.by_address);
}
