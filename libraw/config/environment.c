#include "libraw/config/environment.h"

#include <string.h>
#include <unistd.h>

static const char *kept = "";

void keep_settings(const char *entries) {
    kept = entries;
}

const char *value_if_named(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

// The program may have replaced getenv with a traced function of its own.
const char *setting(const char *name) {
    const char *value = NULL;
    for (char **entry = environ; !value && entry && *entry; entry++)
        value = value_if_named(*entry, name);
    for (const char *entry = kept; !value && *entry; entry += strlen(entry) + 1)
        value = value_if_named(entry, name);
    return value && *value ? value : NULL;
}
