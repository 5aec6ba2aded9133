// The program or library that an address lies in. Takes none of the loader's locks, nor ours.
#pragma once

#include <elf.h>

#include "libraw/format/packer.h"
#include "libraw/os/path.h"

struct loaded_module {
    uint64_t key; // differs between modules that could be told apart without a system call
    uintptr_t address, bias;
    uintptr_t start, end;
    const char *name; // as the loader has it: perhaps relative, or empty
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *dynamic; // NULL in a static program
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_program;
};

bool loaded_module_find(uintptr_t address, struct loaded_module *module);

static inline bool loaded_module_holds(const struct loaded_module *module, uintptr_t address) {
    return address >= module->start && address < module->end;
}

// Absolute, unless there is no /proc.
void loaded_module_path(const struct loaded_module *module, struct path *path);

// Packs the module as records hold it.
void loaded_module_pack(const struct loaded_module *module, struct packer *packer);
