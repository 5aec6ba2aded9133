// Calls before main and after it, in the program and in a library, to the very last exit handler.
// library: libearly.so -DLIBRARY
// flags: -L. -learly -Wl,-rpath,$ORIGIN
// path: library_start 1
// path: library_start;step 100000
// path: program_start 1
// path: main 1
// path: main;library_call 1
// path: program_atexit 1
// path: program_end 1
// path: library_atexit 1
// path: library_end 1
// path: library_end;step 100000
// path: last_handler 1
// path: last_handler;step 10
#include "case.h"

#ifdef LIBRARY
static void last_handler(int status, void *argument) {
    (void)status, (void)argument;
    REPEAT(10)
        step();
}

static void library_atexit(void) {}

__attribute__((constructor)) static void library_start(void) {
    on_exit(last_handler, NULL);
    atexit(library_atexit);
    REPEAT(MANY)
        step();
}

__attribute__((destructor)) static void library_end(void) {
    REPEAT(MANY)
        step();
}

void library_call(void) {}
#else
void library_call(void);

static void program_atexit(void) {
    puts("atexit");
}

__attribute__((constructor(101))) static void program_start(void) {
    atexit(program_atexit);
}

__attribute__((destructor(101))) static void program_end(void) {
    puts("destructor");
}

int main(void) {
    library_call();
    return 0;
}
#endif
