// longjmp skips exit hooks, and the function that it lands in never returns in between.
// `recover` has the largest frame, so comparing stack pointers alone misplaces it.
// path: main 1
// path: main;attempt 5000
// path: main;attempt;fail 5000
// path: main;recover 5000
#ifdef __OPTIMIZE__
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2 // for __longjmp_chk
#endif
#include <setjmp.h>

#include "case.h"

static jmp_buf landing;

static NOINLINE void fail(void) {
    longjmp(landing, 1);
}

static NOINLINE void attempt(void) {
    fail();
}

static NOINLINE void recover(void) {
    volatile char scratch[4096];
    scratch[0] = 1;
    CHECK(scratch[0]);
}

int main(void) {
    for (volatile int i = 0; i < 5000; i++) {
        if (setjmp(landing))
            recover();
        else
            attempt();
    }
    return 0;
}
