// Gives functions and span names their ids, by adding them to the catalog.
//
// Ids last for the life of the process, across forks and dumps. All but registry_find_span are
// for the slow path only, and return 0 after stopping the session when memory or ids run out.
#pragma once

#include "libraw/format/catalog.h"
#include "libraw/runtime/support/arch.h"

uint32_t registry_function(uintptr_t address);

uint32_t registry_span(const char *category, const char *name);

// Takes no lock. Returns 0 if the span is new. `guess` is 0 or an earlier result, and gets this
// one.
uint32_t registry_find_span(const char *category, const char *name, volatile uint32_t *guess);

// Returns false if the process already has too much metadata.
bool registry_add_metadata(const char *key, const char *value);

// Stays valid for ever, and holds every id that the calling thread has been given.
struct catalog_view registry_catalog(void);

// Bracket anything that may unload a library: its addresses may then come to mean other functions.
void registry_begin_unload(void);
void registry_end_unload(void);

void registry_after_fork(void);
