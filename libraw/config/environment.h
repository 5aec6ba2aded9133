#pragma once

// An environment variable, or NULL if it is unset or empty.
const char *setting(const char *name);
