// Counts the words of a made-up text. It is slower than it should be: see docs/walkthrough.md.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// As if each had a file of its own. In so small a program, all would be inlined into main.
#define APART __attribute__((noinline))

enum { PAGES = 200, PAGE_WORDS = 500, VOCABULARY = 20000, BUCKETS = 32768, WORD_BYTES = 8 };

struct entry {
    struct entry *next;
    int count;
    char word[WORD_BYTES];
};

static struct entry *buckets[BUCKETS];

APART static void make_word(char *word) {
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    snprintf(word, WORD_BYTES, "%lx", (state >> 33) % VOCABULARY);
}

APART static unsigned hash(const char *word) {
    unsigned sum = 0;
    for (; *word; word++)
        sum = sum + (unsigned char)*word;
    return sum;
}

APART static int is_entry_for(const struct entry *entry, const char *word) {
    return strcmp(entry->word, word) == 0;
}

APART static struct entry *find(struct entry *entry, const char *word) {
    while (entry && !is_entry_for(entry, word))
        entry = entry->next;
    return entry;
}

APART static struct entry *add(struct entry **bucket, const char *word) {
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        abort();
    memcpy(entry->word, word, WORD_BYTES);
    entry->next = *bucket;
    return *bucket = entry;
}

// Returns whether the word is new.
APART static int count_word(const char *word) {
    struct entry **bucket = &buckets[hash(word) % BUCKETS];
    struct entry *entry = find(*bucket, word);
    return (entry ? entry : add(bucket, word))->count++ == 0;
}

APART static void make_page(char page[][WORD_BYTES]) {
    for (int i = 0; i < PAGE_WORDS; i++)
        make_word(page[i]);
}

// Returns how many of its words are new.
APART static int count_page(char page[][WORD_BYTES]) {
    int different = 0;
    for (int i = 0; i < PAGE_WORDS; i++)
        different += count_word(page[i]);
    return different;
}

int main(void) {
    static char page[PAGE_WORDS][WORD_BYTES];
    int different = 0;
    for (int i = 0; i < PAGES; i++) {
        make_page(page);
        different += count_page(page);
    }
    printf("%d words, %d different\n", PAGES * PAGE_WORDS, different);
    return 0;
}
