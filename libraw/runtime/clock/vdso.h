// The kernel's own clock_gettime. libc's may be replaced by the program, or by a fake-time library.
#pragma once

#include <stdint.h>

// Returns the address of the symbol, or 0.
uintptr_t vdso_find(const char *name);
