#include "libraw/runtime/ids/imports.h"

#include <sys/auxv.h>

#include "libraw/os/kernel.h"

#ifdef __x86_64__
#define IS_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#else
#define IS_SLOT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#endif

uint64_t dynamic_value(const struct loaded_module *module, int64_t tag) {
    for (const Elf64_Dyn *entry = module->dynamic; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader adds the bias to these entries, unless the section is read-only.
static const void *dynamic_table(const struct loaded_module *module, int64_t tag) {
    uintptr_t value = dynamic_value(module, tag);
    return (const void *)(!value || loaded_module_holds(module, value) ? value
                                                                       : value + module->bias);
}

static void visit_table(const struct loaded_module *module, int64_t table_tag, int64_t size_tag,
                        size_t first, import_visitor *visit, void *context) {
    const Elf64_Rela *table = dynamic_table(module, table_tag);
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    size_t count = table && symbols && names ? dynamic_value(module, size_tag) / sizeof *table : 0;
    for (size_t i = first; i < count; i++) {
        if (!IS_SLOT(ELF64_R_TYPE(table[i].r_info)))
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        visit(context,
              &(struct import){names + symbol->st_name, (void **)(module->bias + table[i].r_offset),
                               symbol->st_value ? module->bias + symbol->st_value : 0,
                               symbol->st_shndx != SHN_UNDEF});
    }
}

void imports_visit(const struct loaded_module *module, import_visitor *visit, void *context) {
    visit_table(module, DT_JMPREL, DT_PLTRELSZ, 0, visit, context);
    // The relative ones come first, and there may be a million of them.
    visit_table(module, DT_RELA, DT_RELASZ, dynamic_value(module, DT_RELACOUNT), visit, context);
}

uintptr_t exported_address(const struct loaded_module *module, const char *name) {
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(module, DT_GNU_HASH);
    if (!table || !table->bucket_count)
        return 0;
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    for (uint32_t i = buckets[hash % table->bucket_count]; i;
         i = chains[i - table->first_symbol] & 1 ? 0 : i + 1)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
            return module->bias + symbols[i].st_value;
    return 0;
}

bool import_is_hook(const char *name) {
    return strcmp(name, "__cyg_profile_func_enter") == 0 ||
           strcmp(name, "__cyg_profile_func_exit") == 0 ||
           strcmp(name, "fprof_internal_fentry") == 0 || strcmp(name, "fprof_internal_return") == 0;
}

static void note_use(void *is_found, const struct import *import) {
    if (!import->is_defined_here &&
        (import_is_hook(import->name) || strncmp(import->name, "fprof_", strlen("fprof_")) == 0))
        *(bool *)is_found = true;
}

bool imports_include_runtime(const struct loaded_module *module) {
    bool is_found = false;
    imports_visit(module, note_use, &is_found);
    return is_found;
}

static bool is_read_only(const struct loaded_module *module, uintptr_t page, size_t page_size) {
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO && start < page + page_size &&
            page + page_size <= start + segment->p_memsz)
            return true;
    }
    return false;
}

bool import_redirect(const struct loaded_module *module, void **slot, void *function) {
    if (*slot == function)
        return true;
    size_t page_size = getauxval(AT_PAGESZ);
    uintptr_t page = (uintptr_t)slot & ~(page_size - 1);
    bool is_protected = is_read_only(module, page, page_size);
    if (is_protected && KERNEL(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) < 0)
        return false;
    *slot = function;
    if (is_protected)
        KERNEL(SYS_mprotect, page, page_size, PROT_READ);
    return true;
}
