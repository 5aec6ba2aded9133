// From the words after a command's name to a request.
#pragma once

#include "cli/args/options.h"

// Returns NULL if there is none of that name.
const struct command *command_named(command_list commands, const char *name);

// Finds the option that a word such as "--sort", "--sort=self" or "-n5" starts with. `*attached`
// is the value in the same word, or NULL. There are no abbreviations: a later option could make
// one ambiguous, and break a script.
const struct option_spec *option_in_word(const struct command *command, const char *word,
                                         const char **attached);

// `words` ends with NULL. Returns false after an error. Free the request either way.
bool request_parse(struct request *request, command_list commands, const struct command *command,
                   char *const *words);
void request_free(struct request *request);
