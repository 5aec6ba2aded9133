// One name for an address that has several symbols.
//
// They may be aliases of one function, and then the plainest serves. Or they may be functions with
// equal code, which the compiler or the linker has merged. Their calls cannot be told apart, so
// the name lists them all, with MERGED_SEPARATOR between.
#pragma once

#include "libfmt/symbols/code_symbol.h"
#include "libraw/base/index_map.h"

// Whether the file comes from a linker that has --icf.
bool linker_merges_functions(Elf *elf);

// Leaves one of the sorted symbols at each address. The names then belong to `texts`.
void aliases_reduce(symbol_array *symbols, bool linker_merges, struct intern_table *texts);
