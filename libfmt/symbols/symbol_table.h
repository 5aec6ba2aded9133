// A module's functions, sorted by address, with one name for each address. libdwfl's own look-ups
// scan the whole table each time.
//
// The table is a copy, which outlives the file. Addresses are those of link time.
#pragma once

#include "libfmt/symbols/code_symbol.h"
#include "libfmt/symbols/module_file.h"

struct symbol_table *symbol_table_read(const struct module_file *file);
void symbol_table_free(struct symbol_table *table);

// The function whose entry is exactly there, or NULL: the nearest one below would be a wrong name.
const char *symbol_table_name_at(const struct symbol_table *table, uint64_t address);

// The function that has the address within its size, or NULL.
const struct code_symbol *symbol_table_containing(const struct symbol_table *table,
                                                  uint64_t address);

// Whether the address is in one of the linker's stubs.
bool symbol_table_is_plt(const struct symbol_table *table, uint64_t address);

// Returns false if no loaded segment has that offset, or only a debug file was found.
bool symbol_table_address_of(const struct symbol_table *table, uint64_t file_offset,
                             uint64_t *address);
