// The ELF files anywhere under some folders, by their build-ids.
#pragma once

#include "libraw/base/index_map.h"

// Starts zeroed.
struct build_id_index {
    bool is_built;
    struct intern_table ids, paths;
    ARRAY(text_array) files; // for each id
};

// The first call reads the folders. The result belongs to the index.
text_array build_id_index_find(struct build_id_index *index, text_array folders, const uint8_t *id,
                               size_t id_size);

void build_id_index_free(struct build_id_index *index);
