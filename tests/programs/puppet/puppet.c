// Standard input holds the script: words that each end with a zero byte. See support/puppet.py.
#include "puppet.h"

#include <fprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 20 };

#define ACTOR(name)          \
    static void name(void) { \
        play();              \
    }
ACTOR(alpha)
ACTOR(beta)
ACTOR(delta)
ACTOR(get_one)
ACTOR(get_two)

static const struct {
    const char *word;
    void (*call)(void);
} actors[] = {{"alpha{", alpha},     {"beta{", beta},   {"delta{", delta},  {"get_one{", get_one},
              {"get_two{", get_two}, {"extra{", extra}, {"plugin{", plugin}};

static char *word;
static size_t capacity;

UNTRACED static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

UNTRACED static void spin(double us) {
    double end = now_us() + us;
    while (now_us() < end) {
    }
}

UNTRACED static void *play_as(void *name) {
    fprof_set_thread_name(name);
    play();
    return NULL;
}

UNTRACED static void play_in_thread(char *name) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, play_as, name) != 0)
        abort();
    pthread_join(thread, NULL);
}

// Returns what follows the verb, or NULL if the word has another.
UNTRACED static char *object_of(const char *verb) {
    return strncmp(word, verb, strlen(verb)) == 0 ? word + strlen(verb) : NULL;
}

UNTRACED static void act(void) {
    for (size_t i = 0; i < sizeof actors / sizeof *actors; i++) {
        if (strcmp(word, actors[i].word) == 0) {
            actors[i].call();
            return;
        }
    }
    if (object_of("spin:"))
        spin(strtod(object_of("spin:"), NULL));
    else if (object_of("sleep:"))
        usleep(strtoul(object_of("sleep:"), NULL, 10));
    else if (object_of("thread:"))
        play_in_thread(object_of("thread:"));
    else if (object_of("begin:"))
        fprof_begin(object_of("begin:"));
    else if (object_of("end"))
        fprof_end();
    else if (object_of("instant:"))
        fprof_instant(object_of("instant:"), FPROF_THREAD);
    else if (object_of("flow_end:"))
        fprof_flow_end(object_of("flow_end:"), 1);
    else
        abort();
}

UNTRACED void play(void) {
    while (getdelim(&word, &capacity, '\0', stdin) > 0 && strcmp(word, "}") != 0)
        act();
}

int main(void) {
    play();
    return 0;
}
