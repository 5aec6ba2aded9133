// Each form of the jump, past an inlined frame, through a copy of the buffer, and out of libc.
// path: main 1
// path: main;inlined 4
// path: main;inlined;jump 4
// path: main;compare 1
// path: main;step 5
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "case.h"

static sigjmp_buf landing, copy;

static NOINLINE void jump(void (*form)(struct __jmp_buf_tag *, int)) {
    memcpy(copy, landing, sizeof copy);
    memset(landing, 0xff, sizeof landing);
    form(copy, 7);
}

#ifndef AFTER_INLINING // where an inlined function has no hooks
__attribute__((always_inline))
#endif
static inline void
inlined(void (*form)(struct __jmp_buf_tag *, int)) {
    jump(form);
}

static int compare(const void *a, const void *b) {
    longjmp(landing, a != b);
}

int main(void) {
    if (!(setjmp)(landing))
        inlined(longjmp);
    step();
    if (!_setjmp(landing))
        inlined(_longjmp);
    step();
    if (sigsetjmp(landing, 0) != 7)
        inlined(siglongjmp);
    step();

    sigset_t set;
    sigfillset(&set);
    if (!sigsetjmp(landing, 1)) {
        sigprocmask(SIG_BLOCK, &set, NULL);
        inlined(siglongjmp);
    }
    step();
    sigprocmask(SIG_BLOCK, NULL, &set);
    CHECK(!sigismember(&set, SIGUSR1));

    if (!setjmp(landing))
        qsort((int[]){1, 2}, 2, sizeof(int), compare);
    step();
    return 0;
}
