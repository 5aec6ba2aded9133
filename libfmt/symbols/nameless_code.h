// Names for code whose symbols do not say what it is, worked out from what refers to what.
#pragma once

#include "libfmt/symbols/code_symbol.h"
#include "libraw/base/index_map.h"

// A function with target_clones reports the address of its stub in the PLT, which has no symbol.
// Adds one for each stub of the sorted `indirect` functions.
void name_indirect_stubs(Elf *elf, const symbol_array *indirect, symbol_array *symbols);

// Before version 17, clang leaves its function out of an OpenMP region's symbol. Puts in the one
// function that uses the region, if there is just one. The symbols are sorted.
void name_openmp_regions(Elf *elf, symbol_array *symbols, struct intern_table *texts);
