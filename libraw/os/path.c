#include "libraw/os/path.h"

#include <string.h>
#include <sys/utsname.h>

#include "libraw/os/kernel.h"

const char *path_join(struct path *path, const char *first, const char *second) {
    size_t first_length = strlen(first), second_size = strlen(second) + 1;
    if (first_length + second_size > sizeof path->text) {
        *path->text = '\0';
        return path->text;
    }
    if (first != path->text)
        memcpy(path->text, first, first_length);
    memcpy(path->text + first_length, second, second_size);
    return path->text;
}

void host_name(char *name, size_t capacity) {
    struct utsname names = {0};
    KERNEL(SYS_uname, &names);
    size_t length = strnlen(names.nodename, capacity - 1);
    memcpy(name, names.nodename, length);
    name[length] = '\0';
}

const char *decimal_text(char buffer[DECIMAL_BYTES], uint64_t number) {
    char *first = buffer + DECIMAL_BYTES - 1;
    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return first;
}

uint64_t take_decimal(const char **text) {
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    return number;
}
