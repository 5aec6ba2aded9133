// Puts a dump's notices into words: what could not be recorded, or is not to be trusted.
#pragma once

#include "libraw/reader/dump.h"

// The caller frees it.
char *notice_text(const struct notice *notice);

// Adds a warning for each of the first few, and counts the rest.
void notices_warn(const struct dump *dump, struct messages *messages);

bool notice_means_missing_calls(const struct notice *notice);
