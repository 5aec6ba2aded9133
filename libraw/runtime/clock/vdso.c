#include "libraw/runtime/clock/vdso.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

// The vDSO is a whole ELF file in memory, so its section headers lead straight to the symbols.
uintptr_t vdso_find(const char *name) {
    uintptr_t image = getauxval(AT_SYSINFO_EHDR);
    if (!image)
        return 0;
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
        const char *names = (const char *)(image + sections[table->sh_link].sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (strcmp(names + symbols[i].st_name, name) == 0)
                return image + symbols[i].st_value - (table->sh_addr - table->sh_offset);
    }
    return 0;
}
