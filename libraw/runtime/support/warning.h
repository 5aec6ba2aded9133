// The runtime's only output besides the dump.
#pragma once

#include <stddef.h>

// Remembers what standard error is: a program may close it and reuse the number for its data.
void warning_note_stderr(void);

// Writes "fprof: " and the parts as one line. For the slow path only.
#define WARN(...) warning_print((const char *const[]){__VA_ARGS__, NULL})
void warning_print(const char *const *parts);

// Takes back the signal that a failed write with this result has raised while it was blocked.
void swallow_signal_of(long result);
