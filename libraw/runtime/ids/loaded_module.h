// The program or library that an address lies in. Takes none of the loader's locks.
#pragma once

#include "libraw/format/packer.h"

struct loaded_module {
    uint64_t key; // differs between modules that could be told apart without a system call
    uintptr_t address, bias;
    const char *name; // as the loader has it: perhaps relative, or empty
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_program;
};

bool loaded_module_find(uintptr_t address, struct loaded_module *module);

// Packs the module as records hold it.
void loaded_module_pack(const struct loaded_module *module, struct packer *packer);
