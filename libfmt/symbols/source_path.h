// One path for each source file, however the compiler was led to it.
#pragma once

// Joins a file of DWARF's to its unit's directory, which may be NULL. The caller frees it.
char *source_path(const char *directory, const char *file);
