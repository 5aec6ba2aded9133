#pragma once

// An environment variable, or NULL if it is unset or empty.
const char *setting(const char *name);

// Where `setting` looks for what the environment no longer has: each "NAME=value" with its NUL, and
// then an empty string.
void keep_settings(const char *entries);

// The value, if the entry of an environment is for this variable, or else NULL.
const char *value_if_named(const char *entry, const char *name);
