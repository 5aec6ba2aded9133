// Follows the processes' catalogs as they grow, and holds each module when it first appears.
#pragma once

#include "cli/record/watch/processes.h"
#include "libfmt/symbols/held_modules.h"
#include "libraw/reader/dump.h"

// Starts zeroed but for `held`.
struct catalogs {
    struct held_modules *held;
    struct dump seen; // numbers the modules, and holds nothing else
};

typedef void entry_visitor(void *context, struct watched_process *process,
                           struct catalog_view catalog, uint32_t id);

// Passes on each new entry too, unless `visit` is NULL.
void catalogs_read_on(struct catalogs *catalogs, struct watched_process *process,
                      entry_visitor *visit, void *context);

void catalogs_free(struct catalogs *catalogs);
