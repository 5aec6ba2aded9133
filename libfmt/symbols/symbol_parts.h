// What compilers and linkers add to a function's symbol, as in solve._omp_fn.1.isra.0.lto_priv.2.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Stands between the symbols of functions that were merged into one.
#define MERGED_SEPARATOR " = "

struct symbol_parts {
    size_t source_length;   // of the symbol that the source gave: solve
    size_t function_length; // with what makes it a function of its own: solve._omp_fn.1
    const char *openmp;     // what kind of OpenMP code that is, such as "region"; or NULL
    unsigned openmp_number;
    unsigned clone; // a hash of the suffixes that make it a copy, here .isra.0; 0 for the original
    bool is_part;   // the copy is only a piece of the function, which the rest may call
};

struct symbol_parts symbol_parts(const char *symbol);

// By the rules of C++ or Rust.
static inline bool is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
