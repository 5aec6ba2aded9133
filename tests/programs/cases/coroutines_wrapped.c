// A library has a swapcontext of its own, as sanitizers do, which comes after the runtime's.
// library: libwrapper.so -DLIBRARY
// flags: -L. -lwrapper -Wl,-rpath,$ORIGIN
// path: main 1
// path: main;step 3
// path: coroutine 1
// path: coroutine;step 2
#include <dlfcn.h>

#include "context.h"

#ifdef LIBRARY
UNTRACED int swapcontext(ucontext_t *restrict oucp, const ucontext_t *restrict ucp) {
    int result = ((__typeof__(swapcontext) *)dlsym(RTLD_NEXT, "swapcontext"))(oucp, ucp);
    printf("switched with %d\n", result);
    return result;
}
#else
static ucontext_t scheduler, context;

static void coroutine(void) {
    for (;;) {
        swapcontext(&context, &scheduler);
        step();
    }
}

int main(void) {
    static char stack[STACK_BYTES];
    make_coroutine(&context, coroutine, stack, NULL);
    REPEAT(3) {
        swapcontext(&scheduler, &context);
        step();
    }
    return 0;
}
#endif
