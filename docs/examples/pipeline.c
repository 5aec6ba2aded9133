// A producer and a pool of consumers, with every kind of mark in fprof.h.
//
//     gcc -O2 -g -finstrument-functions pipeline.c $(pkg-config --cflags --libs fprof) -o pipeline
//     fprof record -- ./pipeline
//     fprof convert -o pipeline.pftrace    # and open it at ui.perfetto.dev
#include <fprof.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { JOBS = 12, CONSUMERS = 3, FIRST_LANE = 1 };

// A job is just its number, so the queue is two counts.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int added, taken;
} queue = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0};

// One counter with two series. The caller holds the lock.
static void show_queue(void) {
    struct fprof_arg series[] = {fprof_integer("waiting", queue.added - queue.taken),
                                 fprof_integer("taken", queue.taken)};
    fprof_counter_with("queue", "jobs", series, 2);
}

static void produce(int job) {
    FPROF_SCOPE("make job");
    fprof_async_begin_with("queue", "job", job); // the job's life, whichever thread has it
    fprof_flow_start("handover", job);           // an arrow from here to its consumer
    usleep(300);
    pthread_mutex_lock(&queue.lock);
    queue.added++;
    show_queue();
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
}

// Returns 0 once every job has been taken.
static int take(void) {
    pthread_mutex_lock(&queue.lock);
    while (queue.taken == queue.added && queue.taken < JOBS)
        pthread_cond_wait(&queue.changed, &queue.lock);
    int job = queue.taken < JOBS ? ++queue.taken : 0;
    if (job) {
        show_queue();
        fprof_flow_step("handover", job);
        fprof_async_instant_with("queue", "job", job);
    }
    pthread_mutex_unlock(&queue.lock);
    return job;
}

static void consume(int job) {
    bool is_large = job % 4 == 0;
    double megabytes = is_large ? 4.5 : 0.5;
    struct fprof_arg args[] = {fprof_integer("job", job), fprof_real("megabytes", megabytes),
                               fprof_text("kind", is_large ? "video" : "photo")};
    fprof_begin_with("work", "resize", args, 3);
    fprof_flow_end("handover", job);
    if (is_large)
        fprof_instant_with("work", "cache miss", FPROF_THREAD, args, 1);
    usleep((useconds_t)(megabytes * 1000));
    fprof_end();
    fprof_async_end_with("queue", "job", job);
}

static void *run_consumer(void *lane) {
    fprof_set_thread_name("pool");
    // Timelines show lanes 1, 2 and 3 in every run, whichever threads serve them.
    char name[16];
    snprintf(name, sizeof name, "consumer %d", *(int *)lane);
    fprof_set_track(0, *(int *)lane);
    fprof_set_thread_name(name);
    for (int job; (job = take());)
        consume(job);
    return NULL;
}

int main(void) {
    fprof_set_process_name("pipeline");
    fprof_set_thread_name("producer");
    fprof_set_metadata("input", "holiday album");

    pthread_t consumers[CONSUMERS];
    int lanes[CONSUMERS];
    for (int i = 0; i < CONSUMERS; i++) {
        lanes[i] = FIRST_LANE + i;
        pthread_create(&consumers[i], NULL, run_consumer, &lanes[i]);
    }
    for (int job = 1; job <= JOBS; job++) {
        produce(job);
        fprof_counter("progress", "percent", 100.0 * job / JOBS);
    }
    fprof_instant("all queued", FPROF_PROCESS);
    for (int i = 0; i < CONSUMERS; i++)
        pthread_join(consumers[i], NULL);
    fprof_instant("all done", FPROF_GLOBAL);
    return 0;
}
