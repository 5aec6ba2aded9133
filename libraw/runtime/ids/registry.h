// Gives functions and span names their ids, by adding them to the catalog.
//
// Ids last for the life of the process, across forks and dumps. Unless it says otherwise, each
// function is for the slow path only, and takes the lock.
#pragma once

#include "libraw/runtime/ids/id_table.h"

// What hooks read.
extern HIDDEN struct id_table ids_by_address;

// These return an id, or a negative errno when memory or ids run out.
int registry_function(uintptr_t address);
int registry_span(const char *category, const char *name);

// Takes no lock. Returns 0 if the span is new. `guess` is 0 or an earlier result, and gets this
// one.
uint32_t registry_find_span(const char *category, const char *name, volatile uint32_t *guess);

// Returns false if the process already has too much metadata.
bool registry_add_metadata(const char *key, const char *value);

// Bracket anything that may unload a library: its addresses may then come to mean other functions.
void registry_begin_unload(void);
void registry_end_unload(void);

// Needs the lock.
void registry_after_fork(void);
