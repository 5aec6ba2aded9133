// Leaves a call by longjmp, then calls on. It serves as a program and as a plugin.
#include <setjmp.h>

static jmp_buf target;

__attribute__((noinline)) static void jump(void) {
    longjmp(target, 1);
}

__attribute__((noinline)) static void after(void) {
    __asm__ volatile("");
}

int main(void) {
    if (!setjmp(target))
        jump();
    after();
    return 0;
}
