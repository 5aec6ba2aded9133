// The keys that have been cached for each loaded library. When one goes, its keys can then be
// forgotten without a look at any others. All but the first function need the lock.
#pragma once

#include "libraw/runtime/ids/loaded_module.h"

bool library_keys_exist(void);

// Returns false when out of memory. The key must then not be cached.
bool library_keys_add(const struct loaded_module *library, uint64_t key);

typedef void key_forgetter(uint64_t key);

// Of the libraries that lay anywhere between these addresses.
void library_keys_forget_between(uintptr_t start, uintptr_t end, key_forgetter *forget);

// Of the libraries that are no longer where they were.
void library_keys_forget_unloaded(key_forgetter *forget);
