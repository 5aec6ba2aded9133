// Finds the ELF header of the library that an address lies in.
//
// It takes none of the loader's locks. A thread that holds one may be running a hook, in a callback
// of dl_iterate_phdr, and waiting for the process lock.
#pragma once

#include <link.h>
#include <stdbool.h>

struct module_header {
    const Elf64_Ehdr *elf;
    const char *name; // as the loader has it, or empty if that is not known
};

// Where glibc cannot say (before 2.35), the header may be that of a library below the address.
// `program` is the program's dynamic section, or NULL.
bool module_header_find(uintptr_t address, const Elf64_Dyn *program, struct module_header *header);

// Call it when a library may have been unloaded.
void module_header_forget_all(void);
