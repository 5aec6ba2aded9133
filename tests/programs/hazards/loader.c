// loader HOW LIBRARY...: opens each library in turn, calls its `run`, and closes it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const char *how = argv[1];
    int flags =
        (strstr(how, "lazy") ? RTLD_LAZY : RTLD_NOW) | (strstr(how, "deep") ? RTLD_DEEPBIND : 0);
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    void *(*open)(const char *, int) = strstr(how, "libc") ? dlsym(libc, "dlopen") : dlopen;
    int (*close)(void *) = strstr(how, "libc") ? dlsym(libc, "dlclose") : dlclose;
    for (int i = 2; i < argc; i++) {
        void *library =
            strstr(how, "namespace") ? dlmopen(LM_ID_NEWLM, argv[i], flags) : open(argv[i], flags);
        if (!library)
            return puts(dlerror());
        void (*run)(void) = dlsym(library, "run");
        printf("%p\n", run);
        run();
        close(library);
    }
}
