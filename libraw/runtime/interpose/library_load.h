// What the shared runtime does when a library is loaded.
//
// The start-up code of every library calls __gmon_start__, if anyone defines it, before the
// library's constructors. We do, and so hear of each load, whoever asked for it and however.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef FPROF_STATIC

static inline void library_load_start(void) {}

static inline bool library_loads_are_seen(void) {
    return false;
}

static inline bool process_has_hooks(void) {
    return true;
}

#else

// Call it after wrappers_start. It says in the dump if the hooks are somebody else's.
void library_load_start(void);

bool library_loads_are_seen(void);

// Forgets what lay at the library's addresses before, and binds its hooks to ours.
void library_welcome(uintptr_t address, bool is_in_own_namespace);

// Whether the program, or any library so far, has hooks or uses fprof.h.
bool process_has_hooks(void);

#endif
