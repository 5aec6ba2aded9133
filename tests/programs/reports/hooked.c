// Calls the hooks by hand, to record sequences that a compiler gives only when it feels like it.
//
// Arguments come in pairs: how often, and a script. In a script a letter enters the function of that
// name (p is f.part.0, and i is f.isra.0), a dot leaves the innermost one, [ and ] begin and end a
// span, - pauses and + starts again, and T runs the pairs that follow in another thread too.
#include <fprof.h>
#include <pthread.h>
#include <stdlib.h>

void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);

static volatile int sink;

#define FUNCTION(name, symbol)       \
    void name(void) __asm__(symbol); \
    void name(void) {                \
        sink = __LINE__;             \
    }
FUNCTION(m, "m")
FUNCTION(f, "f")
FUNCTION(g, "g")
FUNCTION(h, "h")
FUNCTION(p, "f.part.0")
FUNCTION(i, "f.isra.0")

static void (*const functions[128])(void) = {
    ['m'] = m, ['f'] = f, ['g'] = g, ['h'] = h, ['p'] = p, ['i'] = i};

static void *play(void *arguments) {
    void *stack[64];
    int depth = 0;
    pthread_t other = 0;
    for (char **pair = arguments; *pair; pair += 2) {
        for (long round = strtol(pair[0], NULL, 10); round--;) {
            for (const char *at = pair[1]; *at; at++) {
                if (*at == '.' && depth)
                    __cyg_profile_func_exit(stack[--depth], NULL);
                else if (*at == '[')
                    fprof_begin("span");
                else if (*at == ']')
                    fprof_end();
                else if (*at == '-')
                    fprof_stop();
                else if (*at == '+')
                    fprof_start();
                else if (*at == 'T')
                    pthread_create(&other, NULL, play, pair + 2);
                else
                    __cyg_profile_func_enter(stack[depth++] = (void *)functions[(int)*at], NULL);
            }
        }
    }
    if (other)
        pthread_join(other, NULL);
    return NULL;
}

int main(int argc, char **argv) {
    (void)argc;
    play(argv + 1);
    return 0;
}
