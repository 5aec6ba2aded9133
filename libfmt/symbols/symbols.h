// The name, file and line of each function of a dump: from the dump itself where they are stored
// there, else from the module's file. Files and DWARF are read on first need.
#pragma once

#include "libfmt/symbols/demangle.h"
#include "libfmt/symbols/held_modules.h"
#include "libraw/reader/dump.h"

struct symbol_options {
    struct search_paths paths;
    text_array source_maps;          // "OLD=NEW"
    bool refresh;                    // look for the file even where the dump has names
    const struct held_modules *held; // or NULL
};

struct place {
    const char *file; // NULL if unknown
    uint32_t line;
};

struct symbols *symbols_new(const struct dump *dump, const struct symbol_options *options,
                            struct messages *messages);
void symbols_free(struct symbols *symbols);

const struct names *symbols_names(struct symbols *symbols, uint32_t function);
struct place symbols_place(struct symbols *symbols, uint32_t function);

// The path of the function's module, or NULL.
const char *symbols_module(const struct symbols *symbols, uint32_t function);

struct module_names {
    const struct function_name *names; // sorted by address; a symbol may be NULL
    size_t count, named;
};

// With `with_lines`, files and lines are filled in too, as the build had them.
struct module_names symbols_of_module(struct symbols *symbols, uint32_t index, bool with_lines);
