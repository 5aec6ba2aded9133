// Decoding and whatever the sink does take about as long as each other, so they share the work
// between two cores. The order of batches, and so every output, is the same as with one.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "libraw/reader/events.h"

enum { BATCHES = 4, YIELDS_BEFORE_SLEEP = 1000 };

struct pipeline {
    struct decoder *decoder;
    const struct stretch *stretches;
    size_t count, next;
    bool is_in_stretch;
    struct batch batches[BATCHES];
    sem_t filled, emptied;
    _Atomic bool cancelled;
};

static void fill(struct pipeline *pipeline, struct batch *batch) {
    if (!pipeline->is_in_stretch)
        decoder_start_stretch(pipeline->decoder, pipeline->stretches[pipeline->next]);
    decoder_next(pipeline->decoder, batch);
    pipeline->is_in_stretch = !batch->is_last;
    pipeline->next += batch->is_last;
}

// If the two threads slept after every batch, the kernel would wake each on the other's core, and
// they would take turns instead of running side by side.
static void wait_for(sem_t *semaphore) {
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (sem_trywait(semaphore) == 0)
            return;
        sched_yield();
    }
    while (sem_wait(semaphore) != 0) {
    }
}

static void *produce(void *argument) {
    struct pipeline *pipeline = argument;
    for (size_t turn = 0; pipeline->next < pipeline->count; turn++) {
        wait_for(&pipeline->emptied);
        if (pipeline->cancelled)
            break;
        fill(pipeline, &pipeline->batches[turn % BATCHES]);
        sem_post(&pipeline->filled);
    }
    return NULL;
}

bool read_stretches(const struct dump *dump, const struct stretch *stretches, size_t count,
                    bool raw_times, struct findings *findings, batch_sink *sink, void *context) {
    struct pipeline pipeline = {
        .decoder = decoder_new(dump, raw_times, findings), .stretches = stretches, .count = count};
    sem_init(&pipeline.filled, 0, 0);
    sem_init(&pipeline.emptied, 0, BATCHES);
    uint64_t event_count = 0;
    for (size_t i = 0; i < count; i++)
        event_count += stretches[i].event_count;
    pthread_t producer;
    bool is_parallel =
        event_count > MAX_FRAME_EVENTS && pthread_create(&producer, NULL, produce, &pipeline) == 0;
    bool go_on = true;
    for (size_t turn = 0, done = 0; go_on && done < count; turn += is_parallel) {
        struct batch *batch = &pipeline.batches[turn % BATCHES];
        if (is_parallel)
            wait_for(&pipeline.filled);
        else
            fill(&pipeline, batch);
        done += batch->is_last;
        go_on = sink(context, batch);
        pipeline.cancelled = !go_on;
        sem_post(&pipeline.emptied);
    }
    if (is_parallel)
        pthread_join(producer, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        batch_free(&pipeline.batches[i]);
    decoder_free(pipeline.decoder);
    return go_on;
}
