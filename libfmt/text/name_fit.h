// Shortens a title such as "ns::type::method (file.h:12) ×3" so that it keeps its point.
#pragma once

#include <stddef.h>

// Template arguments go first, then outer scopes, the file, and the rest of what follows the name.
// The caller frees the result.
char *name_fit(const char *clean_title, size_t width);
