// Finds what the user may have meant.
#pragma once

#include <stddef.h>

enum { MAX_SUGGESTIONS = 3 };

// Starts zeroed but for `wanted`. It keeps the candidates by reference.
struct suggestions {
    const char *wanted;
    const char *nearest[MAX_SUGGESTIONS];
    size_t distances[MAX_SUGGESTIONS];
};

void suggestions_consider(struct suggestions *suggestions, const char *candidate);

// "; did you mean a, b or c?", or "". The caller frees it.
char *suggestions_text(const struct suggestions *suggestions);
