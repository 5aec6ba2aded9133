// The direct callers and callees of a function, within a focus.
#pragma once

#include "cli/browse/model/focus.h"

// The calls from one function to another. No time counts twice: a caller has that of the calls
// that are not within another call of the function, and so may have none.
struct neighbor {
    uint32_t row;
    uint64_t calls, total_ns;
    bool has_time;
    uint8_t estimates;
};

typedef ARRAY(struct neighbor) neighbor_array;

// The caller frees the items of both.
void neighbors_find(const struct focus *focus, uint32_t row, neighbor_array *callers,
                    neighbor_array *callees);
