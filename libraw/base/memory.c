#include "libraw/base/memory.h"

#include <stdio.h>
#include <string.h>

void (*on_out_of_memory)(void) = abort;

void *checked(void *allocation) {
    if (!allocation) {
        on_out_of_memory();
        abort();
    }
    return allocation;
}

void *allocate_zeroed(size_t count, size_t size) {
    return checked(calloc(count ?: 1, size));
}

void *reallocate(void *old, size_t count, size_t size) {
    return checked(reallocarray(old, count ?: 1, size));
}

char *copy_text(const char *text) {
    return checked(strdup(text));
}

char *format_text_v(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_v(format, arguments);
    va_end(arguments);
    return text;
}

void free_pointee(void *pointer) {
    free(*(void **)pointer);
}

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    *capacity = MAXIMUM(wanted, 2 * *capacity);
    return reallocate(items, *capacity, size);
}
