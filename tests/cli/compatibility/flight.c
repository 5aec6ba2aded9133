// Gives a dump all that format 2 adds. It is for x86-64, and was recorded with:
//
//   fprof record --cpu --skip tiny --keep-last 1s --snapshot-if 'slow>150ms'
//       --toggle-signal USR2 -- ./flight
//
// ./unhooked is a static program with no hooks.
#include <fprof.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void leaf(void) {}

static void forgotten(void) {
    leaf();
}

static void tick(void) {
    usleep(100000);
}

// Lasts longer than what is kept.
static void idle(void) {
    for (int i = 0; i < 40; i++) {
        tick();
        fprof_flush();
    }
}

static void tiny(void) {
    leaf();
}

static void skips(void) {
    for (int i = 0; i < 7; i++)
        tiny();
}

// All its time is in the C library, which has no hooks.
static void copies(void) {
    static char from[1 << 20], to[1 << 20];
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (int i = 0; i < 2000; i++)
        copy(to, from, sizeof to);
}

void switch_fiber(void **from, void *to);
__asm__(".text\nswitch_fiber:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

static void *outside, *inside;

#define SWITCH(from, to) (fprof_switch_stack(to), switch_fiber(&(from), to))

static void task(void) {
    SWITCH(inside, outside);
    leaf();
}

__attribute__((no_instrument_function)) static void fiber(void) {
    task();
    SWITCH(inside, outside);
}

static void switches(void) {
    enum { WORDS = 8192, SAVED_WORDS = 8, RETURN_WORD = 6 };
    static _Alignas(16) void *stack[WORDS];
    stack[WORDS - SAVED_WORDS + RETURN_WORD] = (void *)fiber;
    inside = &stack[WORDS - SAVED_WORDS];
    SWITCH(outside, inside);
    SWITCH(outside, inside);
}

static void spawns(void) {
    pid_t child;
    char *words[] = {"./unhooked", NULL};
    if (posix_spawn(&child, words[0], NULL, NULL, words, NULL) == 0)
        waitpid(child, NULL, 0);
}

static void slow(void) {
    FPROF_SCOPE("request");
    usleep(200000);
}

static void waits_for_snapshot(void) {
    while (access("fprof.out.snapshot-1", F_OK) != 0)
        usleep(10000);
}

int main(void) {
    forgotten();
    idle();
    signal(SIGUSR2, SIG_IGN); // gives a notice
    skips();
    fprof_flush();
    copies();
    fprof_flush();
    switches();
    spawns();
    slow();
    waits_for_snapshot();
    return 0;
}
