// The compiler's own jump calls no library. In a loop that never returns, it leaves more dead
// frames than any stack may hold.
// native: it takes long
// repaired: __builtin_longjmp
// calls: attempt 2200000
// calls: fail 2200000
#include "case.h"

static void *landing[5];

static NOINLINE void fail(void) {
    __builtin_longjmp(landing, 1);
}

static NOINLINE void attempt(void) {
    fail();
}

int main(void) {
    static volatile int tries;
    __builtin_setjmp(landing);
    if (tries++ < 2200000)
        attempt();
    exit(0);
}
