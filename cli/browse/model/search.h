// What `/` looks for: plain text anywhere in a name. Case matters only if the text has a capital.
#pragma once

#include <stdbool.h>

#include "libfmt/symbols/rows.h"

// Starts zeroed, and then matches nothing.
struct search {
    char *text;
    bool minds_case;
    bool *matches_row;
};

void search_set(struct search *search, const char *text, const struct rows *rows);
void search_free(struct search *search);

bool search_matches(const struct search *search, const char *text);

static inline bool search_matches_row(const struct search *search, uint32_t row) {
    return search->matches_row && search->matches_row[row];
}
