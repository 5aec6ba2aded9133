// A library's resolver runs even before the preloaded runtime has been relocated.
// only: gcc
// library: libchoosing.so -DLIBRARY
// flags: -L. -lchoosing -Wl,-rpath,$ORIGIN
// path: main 1
// path: main;choose 1
// path: main;choose;step 1
#include "case.h"

void choose(void);

#ifdef LIBRARY
static void (*resolve(void))(void) {
    return step;
}

static void chosen(void) __attribute__((ifunc("resolve")));

void choose(void) {
    chosen();
}
#else
int main(void) {
    choose();
    return 0;
}
#endif
