// Finds the files of a recorded module. A file is used only if it is the very one that ran, or its
// debug file: a plausible wrong name is worse than an address.
#pragma once

#include "libfmt/symbols/build_id_index.h"
#include "libraw/format/encoder.h"

struct search_paths {
    const char *sysroot; // or NULL
    text_array debug_dirs;
    bool is_offline;                 // no debuginfod server may be asked
    struct build_id_index *index;    // of debug_dirs; NULL to look there only by name
    const struct found_file *opened; // tried first, whatever is at its path now; or NULL
};

// From worst to best.
enum fitness {
    FILE_MISSING,
    FILE_UNREADABLE,
    FILE_NOT_ELF,
    FILE_CHANGED,
    FILE_STRIPPED,
    FILE_HAS_SYMBOLS,
    FILE_HAS_DWARF,
};

struct found_file {
    enum fitness fitness;
    char *path;
    int fd; // or -1
};

struct module_files {
    struct found_file code;  // the best that holds the machine code, or else the nearest miss
    struct found_file debug; // the best that holds no code
};

struct module_files module_search(const struct module_identity *module,
                                  const struct search_paths *paths);

void found_file_close(struct found_file *file);

// The caller frees it.
char *build_id_text(const struct module_identity *module);
