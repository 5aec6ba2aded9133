// An unwinder inside the program cannot be wrapped.
// only: clang++
// flags: -static-libgcc -static-libstdc++
// repaired: a throw through the program's own unwinder
// calls: fail 100
// calls: step 100
#include "case.h"

static NOINLINE void fail() {
    throw 1;
}

int main() {
    REPEAT(100) {
        try {
            fail();
        } catch (int) {
            step();
        }
    }
}
