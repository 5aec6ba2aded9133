#include "libraw/config/environment.h"

#include <string.h>
#include <unistd.h>

// The program may have replaced getenv with a traced function of its own.
const char *setting(const char *name) {
    size_t length = strlen(name);
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return (*variable)[length + 1] ? *variable + length + 1 : NULL;
    return NULL;
}
