// The modules of a program that is still running. Each is read when it first appears, so that its
// functions keep their names if the file is then replaced, overwritten or deleted.
//
// One thread at a time may use it. It never asks a debuginfod server.
#pragma once

#include "libfmt/symbols/symbol_table.h"

struct held_module {
    struct symbol_table *table; // NULL if no file was found
    struct found_file file;     // kept open for its lines, unless descriptors are scarce
    bool has_own_dwarf;         // rather than in a debug file
};

struct held_modules *held_modules_new(void);
void held_modules_free(struct held_modules *held);

// Returns the module's symbols, which live as long as `held`, or NULL if no file is that module.
// `other_path` is NULL or one more place to look, such as /proc/PID/exe. Once a module has been
// looked for, asking again is cheap, unless it was not found and there is another path.
const struct symbol_table *held_modules_add(struct held_modules *held,
                                            const struct module_identity *module,
                                            const char *other_path);

// NULL if the module is not held. The result is valid until the next module is added.
const struct held_module *held_modules_find(const struct held_modules *held,
                                            const struct module_identity *module);
