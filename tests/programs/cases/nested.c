// Static functions, inlining, direct and mutual recursion, a callback from libc.
// path: main 1
// path: main;outer 3
// path: main;outer;step 6
// path: main;step 1
// path: main;even 1
// path: main;even;odd 1
// path: main;even;odd;even 1
// path: main;even;odd;even;odd 1
// path: main;even;odd;even;odd;even 1
// path: main;compare 1
#include "case.h"

static void outer(void) {
    step();
    step();
}

static int odd(int n);

static int even(int n) {
    return n ? odd(n - 1) : 1;
}

static int odd(int n) {
    return n ? even(n - 1) : 0;
}

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

int main(void) {
    int pair[] = {2, 1};
    REPEAT(3)
        outer();
    step();
    CHECK(even(4));
    qsort(pair, 2, sizeof *pair, compare);
    return 0;
}
