// Destructors run during unwinding, and catch exceptions of their own. A recursion rethrows.
// path: main 1
// path: main;relay 10
// path: main;relay;step 10
// path: main;relay;relay 10
// path: main;relay;relay;step 10
// path: main;relay;relay;guarded 10
// path: main;relay;relay;guarded;fail 10
// path: main;relay;relay;guarded;Guard::~Guard 10
// path: main;relay;relay;guarded;Guard::~Guard;fail 10
// path: main;relay;relay;guarded;Guard::~Guard;step 10
// path: main;step 10
#include "case.h"

static NOINLINE void fail() {
    throw 1;
}

struct Guard {
    NOINLINE ~Guard() {
        try {
            fail();
        } catch (int) {
            step();
        }
    }
};

static NOINLINE void guarded() {
    const Guard guard;
    fail();
}

static NOINLINE void relay(int depth) {
    try {
        if (depth)
            relay(depth - 1);
        else
            guarded();
    } catch (...) {
        step();
        if (depth < 2)
            throw;
    }
}

int main() {
    REPEAT(10) {
        try {
            relay(1);
        } catch (int) {
            step();
        }
    }
}
