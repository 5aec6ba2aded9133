// A write to memory that is read-only.
// signal: SIGSEGV
// path: main 1
// path: main;step 123457
// path: main;last_words 1
// path: bystander 1
// path: bystander;step 7
#include "death.h"

static void last_words(void) {
    *(volatile char *)"constant" = 0;
}

int main(void) {
    live_and_die();
}
