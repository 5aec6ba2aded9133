#include "libfmt/symbols/lookup.h"

// An indirect function has no rank: its value is only its resolver.
static int rank_of(const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info), binding = GELF_ST_BIND(symbol->st_info);
    if (type != STT_FUNC)
        return 0;
    return binding == STB_GLOBAL ? 3 : binding == STB_LOCAL ? 1 : 2;
}

// Among aliases, a fixed rule decides rather than the order of the table.
static bool is_plainer(const char *name, const char *other) {
    return (COMPARE(strspn(name, "_"), strspn(other, "_")) ?: COMPARE(strlen(name), strlen(other))
                                                           ?: strcmp(name, other)) < 0;
}

struct candidates {
    struct function_name *names;
    int *ranks; // of the symbol that each has now
    size_t count;
};

static void offer(const struct candidates *best, const char *name, const GElf_Sym *symbol,
                  GElf_Addr address) {
    int rank = name && *name ? rank_of(symbol) : 0;
    size_t at = rank ? first_name_from(best->names, best->count, address) : best->count;
    if (at == best->count || best->names[at].address != address || rank < best->ranks[at] ||
        (rank == best->ranks[at] && !is_plainer(name, best->names[at].symbol)))
        return;
    best->names[at].symbol = name;
    best->ranks[at] = rank;
}

// A non-PIE program reports a library's function by its PLT slot, which is the value of an
// undefined symbol. gold gives that value only in .dynsym, which libdwfl passes over for .symtab.
static void offer_plt_slots(const struct candidates *best, Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *table = header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 1; gelf_getsym(table, i, &symbol); i++)
            if (symbol.st_shndx == SHN_UNDEF && symbol.st_value)
                offer(best, elf_strptr(elf, header.sh_link, symbol.st_name), &symbol,
                      symbol.st_value);
    }
}

void lookup_symbols(const struct module_file *file, struct function_name *names, size_t count) {
    AUTO_FREE int *ranks = allocate_zeroed(count, sizeof *ranks);
    struct candidates best = {names, ranks, count};
    int symbol_count = dwfl_module_getsymtab(file->module);
    for (int i = 1; i < symbol_count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        offer(&best, name, &symbol, address);
    }
    offer_plt_slots(&best, dwfl_module_getelf(file->module, &(GElf_Addr){0}));
}
