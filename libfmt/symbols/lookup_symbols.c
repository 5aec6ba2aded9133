#include "libfmt/symbols/lookup.h"

// An undefined symbol with a value is a PLT slot, which a non-PIE program reports for a library's
// function. An indirect function's value is only its resolver.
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

void lookup_symbols(const struct module_file *file, struct function_name *names, size_t count) {
    AUTO_FREE int *ranks = allocate_zeroed(count, sizeof *ranks);
    int symbol_count = dwfl_module_getsymtab(file->module);
    for (int i = 1; i < symbol_count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        int rank = name && *name ? rank_of(&symbol) : 0;
        size_t at = rank ? first_name_from(names, count, address) : count;
        if (at < count && names[at].address == address &&
            (rank > ranks[at] || (rank == ranks[at] && is_plainer(name, names[at].symbol)))) {
            names[at].symbol = name;
            ranks[at] = rank;
        }
    }
}
