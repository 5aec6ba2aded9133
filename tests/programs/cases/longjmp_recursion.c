// A jump into the middle of a recursion, where only the depth tells the activations apart, from
// further down than a ring holds.
// calls: descend 100000
// under: middle step
// under: descend middle
// under: main last
#include <setjmp.h>

#include "case.h"

static jmp_buf landing;
static int unwound;

static void middle(void) {
    step();
}

static void last(void) {}

static NOINLINE void descend(int depth) {
    if (depth == 3 && setjmp(landing)) {
        middle();
        return;
    }
    if (depth == MANY / 2)
        longjmp(landing, 1);
    if (depth < MANY)
        descend(depth + 1);
    unwound++;
}

int main(void) {
    REPEAT(2)
        descend(1);
    last();
    return unwound != 4;
}
