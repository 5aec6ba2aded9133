#include "libraw/runtime/support/mappings.h"

#include <string.h>

#include "libraw/format/format.h"
#include "libraw/os/kernel.h"

// Also steps over the character that ends the number.
static uint64_t take_number(char **at, int base) {
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;
    for (const char *digit; (digit = memchr(digits, **at, (size_t)base)); ++*at)
        value = value * (uint64_t)base + (uint64_t)(digit - digits);
    *at += **at != '\0';
    return value;
}

static char *after_word(char *at) {
    char *space = strchr(at, ' ');
    return space ? space + 1 : at;
}

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". The path is unescaped in place.
static struct mapping parse_line(char *at) {
    struct mapping mapping;
    mapping.start = take_number(&at, 16);
    mapping.end = take_number(&at, 16);
    mapping.is_readable = *at == 'r';
    at = after_word(at);
    mapping.offset = take_number(&at, 16);
    at = after_word(at);
    mapping.inode = take_number(&at, 10);
    while (*at && *at != '/')
        at++;
    char *to = at;
    for (mapping.path = to; *at && strcmp(at, " (deleted)") != 0; to++) {
        bool is_newline = strncmp(at, "\\012", 4) == 0;
        *to = (char)(is_newline ? '\n' : *at);
        at += is_newline ? 4 : 1;
    }
    mapping.is_deleted = *at;
    *to = '\0';
    return mapping;
}

bool mappings_visit(mapping_visitor *visit, void *context) {
    int fd = kernel_open("/proc/self/maps", O_RDONLY);
    if (fd < 0)
        return false;
    char chunk[512] = "", line[MAX_PATH_BYTES + 256] = "";
    size_t length = 0;
    bool goes_on = true;
    for (long size; goes_on && (size = KERNEL(SYS_read, fd, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; goes_on && i < size; i++) {
            if (chunk[i] == '\n') {
                line[length] = '\0';
                length = 0;
                struct mapping mapping = parse_line(line);
                goes_on = visit(context, &mapping);
            } else if (length < sizeof line - 1) {
                line[length++] = chunk[i];
            }
        }
    }
    kernel_close(fd);
    return true;
}
