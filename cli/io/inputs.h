// Which dumps the user means.
#pragma once

#include "libraw/base/messages.h"

// Starts zeroed.
struct inputs {
    text_array paths;
    struct intern_table texts;
};

// With no operands, the default dump. A name also stands for the dumps of a parallel job's ranks.
void inputs_find(struct inputs *inputs, const char *const *operands, size_t count,
                 struct messages *messages);

bool inputs_include(const struct inputs *inputs, const char *path);

void inputs_free(struct inputs *inputs);
