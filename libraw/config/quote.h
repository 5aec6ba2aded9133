#pragma once

#include <stddef.h>

// Appends the words to a string as a shell would need them typed, cutting what does not fit.
void quote_command(char *command, size_t capacity, const char *words, size_t words_size);
