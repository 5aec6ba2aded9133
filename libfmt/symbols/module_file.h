// A module's ELF file and its debug file, opened with libdwfl.
#pragma once

#include <elfutils/libdwfl.h>

#include "libfmt/symbols/module_search.h"

// Must not move while it is open.
struct module_file {
    Dwfl *session;
    Dwfl_Module *module; // at its link-time addresses; NULL if no file was found
    bool has_dwarf;      // whether or not it can be read
    const char *path;    // of the file with the code, if that was found
    int fd;              // the same file; it belongs to the session

    struct found_file debug; // until libdwfl asks for it
    bool is_offline;
    Dwfl_Callbacks callbacks;
    char *debug_path;
};

// Returns NULL, or why no file can be used, as the end of a sentence about the module's path.
// Close it either way.
const char *module_file_open(struct module_file *file, const struct module_identity *module,
                             const struct search_paths *paths);

void module_file_close(struct module_file *file);
