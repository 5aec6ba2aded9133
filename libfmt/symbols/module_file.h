// Finds the ELF file of a recorded module, and its debug file. A file is used only if it is the
// very one that ran: a plausible wrong name is worse than an address.
#pragma once

#include <elfutils/libdwfl.h>

#include "libraw/base/memory.h"
#include "libraw/format/encoder.h"

struct search_paths {
    const char *sysroot; // or NULL
    text_array debug_dirs;
};

// Must not move while it is open.
struct module_file {
    Dwfl *session;
    Dwfl_Module *module; // at its link-time addresses; NULL if no file was found
    bool has_dwarf;      // in that file itself, whether or not it can be read
    Dwfl_Callbacks callbacks;
    char *debug_path;
};

// Returns NULL, or why no file can be used, as the end of a sentence about the module's path.
// Close it either way.
const char *module_file_open(struct module_file *file, const struct module_identity *module,
                             const struct search_paths *paths);

void module_file_close(struct module_file *file);

// The caller frees it.
char *build_id_text(const struct module_identity *module);
