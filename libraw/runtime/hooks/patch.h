// Takes a call of a hook out of the program's code, in memory only.
//
// One byte turns the call into a comparison, which is safe while other threads run that code. The
// write goes through /proc/self/mem, so no page becomes writable. Where the system forbids that, on
// AArch64, or where anything is in doubt, these do nothing. For the slow path only.
#pragma once

#include "libraw/runtime/ids/code_range.h"

// `site` is where the call returns to. The instruction before it must really call `hook`: a hook
// that was reached by a tail jump returns to somebody else's call.
void patch_out(uintptr_t site, void (*hook)(void));

// Whether the code has one call of the hook, patched out or not, and no more.
bool calls_hook_once(struct code_range code, void (*hook)(void));
