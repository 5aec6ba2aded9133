// An inlined function shares its host's stack pointer, so the unwinder cannot tell that it ended.
// only: clang++
// repaired: a throw through an inlined function
// calls: inlined 100
// calls: fail 100
// calls: step 100
#include "case.h"

static NOINLINE void fail() {
    throw 1;
}

static inline __attribute__((always_inline)) void inlined() {
    fail();
}

int main() {
    REPEAT(100) {
        try {
            inlined();
        } catch (int) {
            step();
        }
    }
}
