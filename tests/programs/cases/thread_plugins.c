// Two threads open and close their plugins at once, so each keeps getting the other's address.
// library: first.so -DINNER=first_inner
// library: other.so -DINNER=other_inner
// path: main 1
// path: use 2
// path: use;run 400
// path: use;run;first_inner 200
// path: use;run;other_inner 200
#include <dlfcn.h>
#include <pthread.h>

#include "case.h"

#ifdef INNER
static void INNER(void) {}

void run(void) {
    INNER();
}
#else
static void *use(void *path) {
    REPEAT(200) {
        void *plugin = dlopen(path, RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
    return NULL;
}

int main(void) {
    pthread_t first, other;
    pthread_create(&first, NULL, use, "./first.so");
    pthread_create(&other, NULL, use, "./other.so");
    return pthread_join(first, NULL) + pthread_join(other, NULL);
}
#endif
