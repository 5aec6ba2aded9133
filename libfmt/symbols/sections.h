// Walks the sections of an ELF file, which may be damaged.
#pragma once

#include <gelf.h>

#include "libfmt/text/text.h"

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

// `section` starts zeroed. Returns false after the last.
static inline bool next_section(Elf *elf, struct section *section) {
    size_t names = 0;
    section->handle = elf_nextscn(elf, section->handle);
    if (!section->handle || !gelf_getshdr(section->handle, &section->header))
        return false;
    elf_getshdrstrndx(elf, &names);
    section->name = elf_strptr(elf, names, section->header.sh_name) ?: "";
    return true;
}

// Whether it holds the linker's stubs, which only jump on to functions.
static inline bool is_plt(const struct section *section) {
    return starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0;
}
