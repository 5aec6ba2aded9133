#include "libfmt/symbols/symbol_table.h"

#include "libfmt/symbols/aliases.h"
#include "libfmt/symbols/nameless_code.h"
#include "libfmt/symbols/sections.h"

struct symbol_table {
    symbol_array symbols;
    uint32_t *enclosing; // for each symbol, the last before it that covers its start, or NO_INDEX
    ARRAY(GElf_Phdr) segments;
    ARRAY(GElf_Shdr) plt_sections;
    struct intern_table texts;
};

static void add_symbol(symbol_array *list, const char *name, const GElf_Sym *symbol,
                       GElf_Addr address) {
    if (name && *name && address)
        ARRAY_PUSH(*list, (struct code_symbol){address, symbol->st_shndx ? symbol->st_size : 0,
                                               name, GELF_ST_BIND(symbol->st_info)});
}

// The value of an indirect function's symbol is its resolver, so those are listed apart.
static void list_symbols(Dwfl_Module *module, symbol_array *functions, symbol_array *indirect) {
    int count = dwfl_module_getsymtab(module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol = {0};
        GElf_Addr address = 0;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            add_symbol(functions, name, &symbol, address);
        else if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
            add_symbol(indirect, name, &symbol, address);
    }
}

// A non-PIE program reports a library's function by its PLT slot, which is the value of an
// undefined symbol. gold gives that value only in .dynsym, which libdwfl passes over for .symtab.
static void list_plt_slots(Elf *elf, symbol_array *functions) {
    for (struct section section = {0}; next_section(elf, &section);) {
        Elf_Data *table =
            section.header.sh_type == SHT_DYNSYM ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 1; gelf_getsym(table, i, &symbol); i++)
            if (symbol.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                add_symbol(functions, elf_strptr(elf, section.header.sh_link, symbol.st_name),
                           &symbol, symbol.st_value);
    }
}

static void list_segments(struct symbol_table *table, Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(table->segments, segment);
}

// Starts at the symbol with that index, which must not lie above the address.
static uint32_t first_covering(const struct symbol_table *table, uint32_t index, uint64_t address) {
    const struct code_symbol *symbols = table->symbols.items;
    while (index != NO_INDEX && address - symbols[index].address >= symbols[index].size)
        index = table->enclosing[index];
    return index;
}

struct symbol_table *symbol_table_read(const struct module_file *file) {
    struct symbol_table *table = allocate_zeroed(1, sizeof *table);
    symbol_array *symbols = &table->symbols, indirect = {0};
    Elf *elf = dwfl_module_getelf(file->module, &(GElf_Addr){0});
    list_symbols(file->module, symbols, &indirect);
    list_plt_slots(elf, symbols);
    ARRAY_SORT(indirect, code_symbol_order);
    name_indirect_stubs(elf, &indirect, symbols);
    free(indirect.items);

    ARRAY_SORT(*symbols, code_symbol_order);
    aliases_reduce(symbols, linker_merges_functions(elf), &table->texts);
    name_openmp_regions(elf, symbols, &table->texts);
    if (file->path)
        list_segments(table, elf);
    for (struct section section = {0}; next_section(elf, &section);)
        if (is_plt(&section))
            ARRAY_PUSH(table->plt_sections, section.header);
    table->enclosing = allocate_zeroed(symbols->count, sizeof *table->enclosing);
    for (uint32_t i = 0; i < symbols->count; i++)
        table->enclosing[i] = first_covering(table, i - 1, symbols->items[i].address);
    return table;
}

void symbol_table_free(struct symbol_table *table) {
    if (!table)
        return;
    free(table->symbols.items);
    free(table->enclosing);
    free(table->segments.items);
    free(table->plt_sections.items);
    intern_table_free(&table->texts);
    free(table);
}

const char *symbol_table_name_at(const struct symbol_table *table, uint64_t address) {
    const struct code_symbol *symbol = symbol_at(&table->symbols, address);
    return symbol ? symbol->name : NULL;
}

const struct code_symbol *symbol_table_containing(const struct symbol_table *table,
                                                  uint64_t address) {
    uint32_t last = (uint32_t)symbols_up_to(&table->symbols, address) - 1;
    uint32_t index = first_covering(table, last, address);
    return index == NO_INDEX ? NULL : &table->symbols.items[index];
}

bool symbol_table_is_plt(const struct symbol_table *table, uint64_t address) {
    ARRAY_EACH(section, table->plt_sections)
        if (address - section->sh_addr < section->sh_size)
            return true;
    return false;
}

bool symbol_table_address_of(const struct symbol_table *table, uint64_t file_offset,
                             uint64_t *address) {
    ARRAY_EACH(segment, table->segments) {
        if (file_offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (file_offset - segment->p_offset);
            return true;
        }
    }
    return false;
}
