// gcc calls the exit hook while unwinding; clang does not.
// path: main 1
// path: main;app::serve 1
// path: main;app::serve;app::parse 3000
// path: main;app::serve;app::parse;app::reject 1000
// path: main;app::serve;app::report 1000
#include "case.h"

namespace app {
NOINLINE void reject() {
    throw 1;
}

NOINLINE void parse(int i) {
    if (i % 3 == 0)
        reject();
}

NOINLINE void report() {
    volatile char scratch[4096];
    scratch[0] = 1;
    CHECK(scratch[0]);
}

void serve() {
    for (int i = 0; i < 3000; i++) {
        try {
            parse(i);
        } catch (int) {
            report();
        }
    }
}
} // namespace app

int main() {
    app::serve();
}
