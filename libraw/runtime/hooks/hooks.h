// The two functions that instrumented code calls, under the names that the runtime knows them by.
#pragma once

#include "libraw/runtime/support/arch.h"

HIDDEN void hook_enter(void *function, void *call_site);
HIDDEN void hook_exit(void *function, void *call_site);
