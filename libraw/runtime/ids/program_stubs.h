// A program that is not position-independent may take the address of a library's function. That
// address is then a stub in the program, for everyone, and so the function's hooks pass it too.
#pragma once

#include <stdint.h>

// The function that a stub stands for, or else the address itself. Needs the lock.
uintptr_t function_behind_stub(uintptr_t address);
