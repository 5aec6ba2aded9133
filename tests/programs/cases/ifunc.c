// The loader calls a resolver before there is thread-local storage. It goes unrecorded.
// only: gcc
// path: main 1
// path: main;step 1
#include "case.h"

static void (*resolve(void))(void) {
    return step;
}

static void chosen(void) __attribute__((ifunc("resolve")));

int main(void) {
    chosen();
    return 0;
}
