// The words that a completion offers, and those among them that come from the user's files.
#pragma once

#include "cli/args/options.h"

struct candidates {
    const char *word, *stem; // the stem is the end of the word
    struct intern_table texts;
    text_array descriptions;
};

struct candidates candidates_start(const char *word, const char *stem);

// Keeps a copy of the text if it is new and starts with the stem.
void candidates_add(struct candidates *candidates, const char *text, const char *description);

// Dumps are known by their content. Folders come too, with a slash.
void candidates_add_dumps(struct candidates *candidates);

// The functions, sources, modules, threads or processes of the request's dumps.
void candidates_add_from_dumps(struct candidates *candidates, struct request *request,
                               enum value_kind kind);

// Prints the answer that complete.h describes, and frees the candidates.
void candidates_put(struct candidates *candidates, const char *kind);
