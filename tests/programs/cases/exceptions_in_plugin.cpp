// A host that has no unwinder of its own opens a C++ plugin, twice.
// library: plugin.so -DPLUGIN
// flags: -fno-exceptions -Wl,--as-needed
// path: main 1
// path: main;run 2
// path: main;run;fail 2
// path: main;run;step 2
#include <dlfcn.h>

#include "case.h"

#ifdef PLUGIN
static NOINLINE void fail() {
    throw 1;
}

extern "C" void run() {
    try {
        fail();
    } catch (int) {
        step();
    }
}
#else
int main() {
    REPEAT(2) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        CHECK(plugin);
        reinterpret_cast<void (*)()>(dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}
#endif
