// Gives functions and span names their ids, by adding them to the catalog.
//
// Ids last for the life of the process, across forks and dumps. Unless it says otherwise, each
// function is for the slow path only, and takes the lock.
#pragma once

#include "libraw/runtime/ids/id_table.h"
#include "libraw/runtime/ids/loaded_module.h"

// A function's key is its address. gcc's entry hook knows only where it returns to, and sets this
// bit.
#define KEY_IS_ENTRY_SITE (UINT64_C(1) << 62)

// What hooks read. A skipped function moves from the first table to the second, so that its hooks
// fail the fast path at no cost to the others.
extern HIDDEN struct id_table ids_by_address, skipped_by_address;
extern HIDDEN struct id_table idle_sites; // hooks of skipped functions that have nothing left to do

// These return an id, or a negative errno when memory or ids run out.
int registry_function(uintptr_t key);
int registry_span(const char *category, const char *name);

// Takes no lock. Returns 0 if the span is new. `guess` is 0 or an earlier result, and gets this
// one.
uint32_t registry_find_span(const char *category, const char *name, volatile uint32_t *guess);

// Returns false if the process already has too much metadata.
bool registry_add_metadata(const char *key, const char *value);

// Skips functions by their ids, until `next` returns 0. Needs the lock.
void registry_skip(uint32_t (*next)(void));

// These three take no lock.
bool registry_has_skipped(void);
bool registry_is_skipped(uint32_t id);
bool registry_is_known_as_skipped(uintptr_t key); // false for a key that has no id yet

void registry_note_idle_site(uintptr_t site);

// A library's addresses may come to mean other functions. These forget what lay where a new library
// lies, and what lay in those that have gone.
void registry_note_load(const struct loaded_module *library);
void registry_forget_unloaded(void);

// Where loads are not seen, these bracket an unloading. They forget what lay in any library.
void registry_begin_unload(void);
void registry_end_unload(void);

// Needs the lock.
void registry_after_fork(void);
