// Adds to a dump, or a snapshot of one, what depends on its functions' names.
#pragma once

#include "cli/record/name_rules.h"
#include "libfmt/symbols/store_names.h"

struct naming {
    struct name_rules *rules;        // or NULL
    const struct held_modules *held; // or NULL
    frame_sink *sink;
    void *context;
};

// Stores the names, unless --no-names objects. It also marks what --skip matches: a short-lived
// process may have come and gone unseen by the recorder. Returns false if the sink did.
bool naming_append(const struct naming *naming, const struct dump *dump, struct messages *messages);
