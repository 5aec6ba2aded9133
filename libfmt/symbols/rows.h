// Rows: the functions of a dump as a report lists them, each with a label of its own.
//
// The clones of a function share its row, as do the copies of one static inline function. With
// short names, so do the instantiations of one template. A report can also have a row for each file
// or module.
#pragma once

#include "libfmt/symbols/symbols.h"

enum name_style { NAMES_SHORT, NAMES_FULL, NAMES_RAW, NAME_STYLES };
enum row_kind { ROWS_OF_FUNCTIONS, ROWS_OF_FILES, ROWS_OF_MODULES };

struct row {
    uint32_t function;  // the first in the row
    uint32_t instances; // how many different symbols it holds
    const char *name;   // clean text, which other rows may share
    const char *label;  // the name, and just enough to tell it from the others
    bool is_untraced;   // its functions were skipped, or are known only from samples
};

// The pseudo-functions keep their numbers, so row 0 is the root.
struct rows {
    uint32_t *row_of; // for each function
    ARRAY(struct row) list;
    struct intern_table texts;
};

void rows_build(struct rows *rows, const struct dump *dump, struct symbols *symbols,
                enum row_kind kind, enum name_style style);
void rows_free(struct rows *rows);

// The label, with the number of instantiations if there are several. The caller frees it.
char *row_title(const struct row *row);
