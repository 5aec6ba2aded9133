// Two plugins take turns at one address. They are found through RUNPATH and by relative path, and
// make calls while they are opened and closed.
// library: plugins/first.so -DINNER=first_inner
// library: plugins/other.so -DINNER=other_inner -Wl,--build-id=none
// flags: -Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins
// path: main 1
// path: main;use 5
// path: main;use;opened 5
// path: main;use;run 5
// path: main;use;run;first_inner 3
// path: main;use;run;other_inner 2
// path: main;use;closed 5
// path: main;use;closed;first_inner 3
// path: main;use;closed;other_inner 2
#include <dlfcn.h>

#include "case.h"

#ifdef INNER
static void INNER(void) {}

__attribute__((constructor)) static void opened(void) {}

__attribute__((destructor)) static void closed(void) {
    INNER();
}

void run(void) {
    INNER();
}
#else
static void use(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "run"))();
    CHECK(dlclose(plugin) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

int main(void) {
    use("first.so");
    use("other.so");
    use("./plugins/first.so");
    CHECK(chdir("plugins") == 0);
    use("./other.so");
    use("./first.so");
    return 0;
}
#endif
