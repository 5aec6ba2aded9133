// A library makes its key before the runtime's constructor has run. After pthread_exit, the key's
// destructor is still outside the dead frames.
// library: libkey.so -DLIBRARY
// flags: -L. -lkey -Wl,-rpath,$ORIGIN
// path: make_key 1
// path: main 1
// path: worker 1
// path: release 1
#include <pthread.h>

#ifdef LIBRARY
static pthread_key_t key;

static void release(void *value) {
    (void)value;
}

__attribute__((constructor)) static void make_key(void) {
    pthread_key_create(&key, release);
}

void *worker(void *argument) {
    pthread_setspecific(key, &key);
    pthread_exit(argument);
}
#else
void *worker(void *argument);

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    return pthread_join(thread, NULL);
}
#endif
