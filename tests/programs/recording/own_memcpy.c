// In a static program glibc itself calls this memcpy, even before there is thread-local storage.
#include <stddef.h>

void *memcpy(void *target, const void *source, size_t size) {
    while (size--)
        ((volatile char *)target)[size] = ((const char *)source)[size];
    return target;
}

static void copy(void) {
    char text[3];
    for (int i = 0; i < 100000; i++)
        memcpy(text, "ab", sizeof text);
}

int main(void) {
    copy();
    return 0;
}
