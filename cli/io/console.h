// The user's terminal: messages, progress, width and colour.
#pragma once

#include "libfmt/text/table.h"
#include "libraw/base/messages.h"

// One line on standard error, with control characters made harmless.
__attribute__((format(printf, 1, 2))) void console_say(const char *format, ...);

// The warnings, then the error.
void console_say_all(const struct messages *messages);

// A line on standard error, if that is a terminal and the work has taken over a second.
// It goes away when `done` reaches `total`.
void console_progress(uint64_t done, uint64_t total);

struct screen console_screen(FILE *out);
