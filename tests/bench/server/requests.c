// SET KEY VALUE, GET KEY and TOP KEY. Three keys make a GET slow, each for a cause of its own.
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "server.h"

// A large program keeps these in other files, where the compiler cannot inline them.
#define APART __attribute__((noinline, noclone))

enum { BUCKETS = 1 << 12, SHARDS = 16, MAX_WORDS = 4, TOP_COUNT = 24, STALL_MS = 400 };

struct item {
    struct item *next;
    char *key, *value;
    uint64_t hits;
};

static struct item *buckets[BUCKETS];
static pthread_mutex_t shards[SHARDS], journal_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t compaction_wanted, compaction_begun;

APART static bool is_space(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

APART static char *next_word(char **rest) {
    while (is_space(**rest))
        ++*rest;
    char *word = *rest;
    *rest += strcspn(word, " \t\r");
    if (**rest)
        *(*rest)++ = '\0';
    return *word ? word : NULL;
}

APART static size_t parse_request(char *line, char *words[MAX_WORDS]) {
    size_t count = 0;
    while (count < MAX_WORDS && (words[count] = next_word(&line)))
        count++;
    return count;
}

APART static uint32_t hash_text(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619U;
    return hash;
}

APART static bool keys_are_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

APART static struct item *find_item(uint32_t bucket, const char *key) {
    struct item *item = buckets[bucket];
    while (item && !keys_are_equal(item->key, key))
        item = item->next;
    return item;
}

APART static pthread_mutex_t *lock_shard(uint32_t bucket) {
    pthread_mutex_lock(&shards[bucket % SHARDS]);
    return &shards[bucket % SHARDS];
}

APART static char *put_escaped(char *to, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *to++ = '\\';
        *to++ = *text;
    }
    return to;
}

APART static size_t format_item(char *reply, const struct item *item) {
    char *to = put_escaped(stpcpy(reply, "{\"value\":\""), item->value);
    return (size_t)(to - reply) + (size_t)sprintf(to, "\",\"hits\":%lu,\"etag\":\"%08x\"}\n",
                                                  (unsigned long)item->hits,
                                                  hash_text(item->value));
}

APART static void read_from_slow_disk(void) {
    usleep(STALL_MS * 1000);
}

APART static void rebuild_index(void) {
    static volatile uint64_t sum;
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (uint64_t i = 0; i < 100000; i++)
            sum += i;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
             STALL_MS);
}

APART static void compact_journal(void) {
    pthread_mutex_lock(&journal_lock);
    sem_post(&compaction_begun);
    usleep(STALL_MS * 1000);
    pthread_mutex_unlock(&journal_lock);
}

APART static void wait_for_journal(void) {
    sem_post(&compaction_wanted);
    sem_wait(&compaction_begun);
    pthread_mutex_lock(&journal_lock);
    pthread_mutex_unlock(&journal_lock);
}

APART static size_t handle_miss(const char *key, char *reply) {
    if (strcmp(key, "cold") == 0)
        read_from_slow_disk();
    else if (strcmp(key, "unindexed") == 0)
        rebuild_index();
    else if (strcmp(key, "journaled") == 0)
        wait_for_journal();
    return (size_t)sprintf(reply, "null\n");
}

APART static size_t handle_get(const char *key, char *reply) {
    uint32_t bucket = hash_text(key) % BUCKETS;
    pthread_mutex_t *lock = lock_shard(bucket);
    struct item *item = find_item(bucket, key);
    size_t size = item ? (item->hits++, format_item(reply, item)) : 0;
    pthread_mutex_unlock(lock);
    return size ?: handle_miss(key, reply);
}

APART static size_t handle_set(const char *key, const char *value, char *reply) {
    uint32_t bucket = hash_text(key) % BUCKETS;
    pthread_mutex_t *lock = lock_shard(bucket);
    struct item *item = find_item(bucket, key);
    if (!item) {
        item = malloc(sizeof *item);
        *item = (struct item){buckets[bucket], strdup(key), NULL, 0};
        buckets[bucket] = item;
    }
    free(item->value);
    item->value = strndup(value, MAX_REPLY / 4);
    pthread_mutex_unlock(lock);
    return (size_t)sprintf(reply, "true\n");
}

static int by_hits(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) -
           (*(const uint64_t *)a > *(const uint64_t *)b);
}

APART static size_t handle_top(const char *key, char *reply) {
    uint64_t hits[TOP_COUNT];
    size_t count = 0, size = 0;
    for (uint32_t i = 0, first = hash_text(key); i < TOP_COUNT && count < TOP_COUNT; i++) {
        pthread_mutex_t *lock = lock_shard((first + i) % BUCKETS);
        for (struct item *item = buckets[(first + i) % BUCKETS]; item && count < TOP_COUNT;
             item = item->next)
            hits[count++] = item->hits;
        pthread_mutex_unlock(lock);
    }
    qsort(hits, count, sizeof *hits, by_hits);
    for (size_t i = 0; i < count; i++)
        size += (size_t)sprintf(reply + size, "%lu ", (unsigned long)hits[i]);
    reply[size] = '\n';
    return size + 1;
}

size_t handle_request(char *line, char reply[MAX_REPLY]) {
    char *words[MAX_WORDS];
    size_t count = parse_request(line, words);
    if (count == 2 && keys_are_equal(words[0], "GET"))
        return handle_get(words[1], reply);
    if (count == 2 && keys_are_equal(words[0], "TOP"))
        return handle_top(words[1], reply);
    if (count == 3 && keys_are_equal(words[0], "SET"))
        return handle_set(words[1], words[2], reply);
    return (size_t)sprintf(reply, "error\n");
}

static void *keep_house(void *argument) {
    for (;;)
        if (sem_wait(&compaction_wanted) == 0)
            compact_journal();
    return argument;
}

void store_start(void) {
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_init(&shards[i], NULL);
    sem_init(&compaction_wanted, 0, 0);
    sem_init(&compaction_begun, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, keep_house, NULL);
}
