// The first throw leaves errno and the message of dlerror as they were.
// path: main 1
// path: main;load 1
#include <cerrno>
#include <dlfcn.h>

#include "case.h"

static NOINLINE void load() {
    CHECK(!dlopen("/nonexistent", RTLD_NOW));
    errno = EDOM;
    throw 1;
}

int main() {
    try {
        load();
    } catch (int) {
        CHECK(errno == EDOM && dlerror());
    }
}
