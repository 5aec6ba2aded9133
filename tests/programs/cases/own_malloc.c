// The program replaces malloc with an instrumented one. The runtime never calls it.
// flags: -fno-builtin
// path: main 1
// path: main;build 100000
// path: main;build;malloc 100000
// path: main;build;free 100000
#include <stddef.h>

static _Alignas(16) char arena[16 << 20];
static size_t used;

void *malloc(size_t size) {
    void *block = arena + used;
    used += (size + 31) & ~(size_t)15;
    return block;
}

void free(void *block) {
    (void)block;
}

void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

void *realloc(void *old, size_t size) {
    return old ? __builtin_memmove(malloc(size), old, size) : malloc(size);
}

static void build(void) {
    free(malloc(8));
}

int main(void) {
    for (int i = 0; i < 100000; i++)
        build();
    return used != 100000 * 32;
}
