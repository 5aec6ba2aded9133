// What `top` says beside its table about a scope. Both return clean text with a paragraph on each
// line, which the caller frees.
#pragma once

#include "cli/browse/model/scope.h"

// Whatever keeps the figures from being the whole truth; perhaps "".
char *notes_warnings(const struct scope *scope);

// The warnings, how the times were measured, and advice.
char *notes_all(const struct scope *scope);
