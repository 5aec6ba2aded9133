// A program that makes calls in two threads and then dies in last_words, with no destructor run.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "case.h"

static sem_t ready;

static void last_words(void);

static void *bystander(void *argument) {
    REPEAT(7)
        step();
    sem_post(&ready);
    pause();
    return argument;
}

UNTRACED static void live_and_die(void) {
    pthread_t thread;
    sem_init(&ready, 0, 0);
    pthread_create(&thread, NULL, bystander, NULL);
    REPEAT(123457)
        step();
    sem_wait(&ready);
    last_words();
}
