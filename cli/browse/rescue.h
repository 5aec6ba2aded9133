// Puts the terminal back as it was if the process dies, of a signal or for lack of memory.
#pragma once

#include <stddef.h>

// Notes the modes of the terminal on standard output. A signal that is ignored stays so.
void rescue_arm(void);

// The bytes that undo what was sent to the terminal. They are borrowed until rescue_disarm.
void rescue_set_farewell(const void *bytes, size_t size);

void rescue_disarm(void);
