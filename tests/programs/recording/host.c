// Opens each plugin in turn, calls its main on a thread, and closes it before that thread ends.
#include <dlfcn.h>
#include <pthread.h>

static void *run_plugin(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        return dlerror();
    ((int (*)(void))dlsym(plugin, "main"))();
    dlclose(plugin);
    return NULL;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        void *error;
        pthread_create(&thread, NULL, run_plugin, argv[i]);
        pthread_join(thread, &error);
        if (error)
            return 1;
    }
    return 0;
}
