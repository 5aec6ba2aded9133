// The functions that instrumented code calls, under the names that the runtime knows them by.
#pragma once

#include "libraw/runtime/support/arch.h"

// Those of -finstrument-functions.
HIDDEN void hook_enter(void *function, void *call_site);
HIDDEN void hook_exit(void *function, void *call_site);

#ifdef FPROF_STATIC
// In a static program, ifunc resolvers run before there is any thread-local storage. Their calls
// go unrecorded.
extern HIDDEN bool has_thread_storage;
#else
static const bool has_thread_storage = true;
#endif
