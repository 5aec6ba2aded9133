#include "libraw/runtime/interpose/child_environment.h"

#include "libraw/config/environment.h"
#include "libraw/runtime/process/inheritance.h"
#include "libraw/runtime/syscalls/seccomp.h"

enum {
    MAX_NEW_ENTRIES = 64,
    ADDED_BYTES = 4096,
    TEXT_BYTES = 640 << 10, // four variables of the greatest size that the kernel takes, and more
};

static size_t count_entries(char *const *entries) {
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

size_t child_environment_bytes(char *const *given) {
    return (count_entries(given) + MAX_NEW_ENTRIES + 1) * sizeof *given + ADDED_BYTES + TEXT_BYTES;
}

void child_environment_copy(struct child_environment *environment, char *const *given,
                            void *memory) {
    size_t count = count_entries(given);
    char **entries = memory, *text = (char *)(entries + count + MAX_NEW_ENTRIES + 1);
    if (count)
        memcpy(entries, given, count * sizeof *given);
    *environment = (struct child_environment){.entries = entries,
                                              .count = count,
                                              .added = packer_over(text, ADDED_BYTES),
                                              .text = packer_over(text + ADDED_BYTES, TEXT_BYTES)};
}

// Of two entries for one variable, the loader takes the last.
static char **find_entry(const struct child_environment *environment, const char *name) {
    for (size_t i = environment->count; i--;)
        if (value_if_named(environment->entries[i], name))
            return &environment->entries[i];
    return NULL;
}

const char *child_environment_get(const struct child_environment *environment, const char *name) {
    char **entry = find_entry(environment, name);
    return entry ? value_if_named(*entry, name) : NULL;
}

// Starts a new entry for the variable. The caller packs its value, and a NUL.
static struct packer *begin_entry(struct child_environment *environment, const char *name) {
    char **entry = find_entry(environment, name) ?: &environment->entries[environment->count++];
    *entry = (char *)environment->text.at;
    environment->has_changed = true;
    pack_text(&environment->text, name);
    pack_byte(&environment->text, '=');
    return &environment->text;
}

static void note_added(struct child_environment *environment, const char *name) {
    pack_text(&environment->added, packer_size(&environment->added) ? "," : "");
    pack_text(&environment->added, name);
}

static void add_variable(struct child_environment *environment, const char *name, const char *value,
                         size_t length) {
    struct packer *text = begin_entry(environment, name);
    pack_bytes(text, value, length);
    pack_byte(text, 0);
    note_added(environment, name);
}

static void add_item(struct child_environment *environment, const char *name, const char *item,
                     const char *known_by) {
    const char *list = child_environment_get(environment, name);
    if (!item || list_find(list, ": ", known_by, &(size_t){0}))
        return;
    struct packer *text = begin_entry(environment, name);
    pack_text(text, list ?: "");
    pack_text(text, list ? ":" : "");
    pack_text(text, item);
    pack_byte(text, 0);
    note_added(environment, name);
}

static void remove_runtime(struct child_environment *environment) {
    size_t length;
    for (const char *list, *item; (list = child_environment_get(environment, "LD_PRELOAD")) &&
                                  (item = list_find(list, ": ", RUNTIME_FILE, &length));) {
        struct packer *text = begin_entry(environment, "LD_PRELOAD");
        pack_bytes(text, list, (size_t)(item - list) - (item > list));
        pack_text(text, item + length);
        pack_byte(text, 0);
    }
}

// With FPROF_RUN there, any other variable is missing because someone has unset it on purpose.
static void add_settings(struct child_environment *environment) {
    if (find_entry(environment, "FPROF_RUN") && find_entry(environment, "FPROF_OUT"))
        return;
    int room = MAX_NEW_ENTRIES / 2;
    for (const char *entry = inheritance()->settings; *entry && room--;
         entry += strlen(entry) + 1) {
        char name[64];
        const char *value = strchr(entry, '=') + 1;
        if ((size_t)(value - entry) > sizeof name)
            continue;
        copy_string(name, (size_t)(value - entry), entry);
        if (!find_entry(environment, name))
            add_variable(environment, name, value, strlen(value));
    }
}

void child_environment_complete(struct child_environment *environment, bool preloads) {
    const struct inheritance *ours = inheritance();
    pack_text(&environment->added, child_environment_get(environment, ADDED_VARIABLE) ?: "");
    size_t added_before = packer_size(&environment->added), length;
    add_settings(environment);
    const char *filters = seccomp_text(&length);
    if (length)
        add_variable(environment, SECCOMP_VARIABLE, filters, length);
    if (!preloads) {
        remove_runtime(environment);
    } else if (ours->runtime) {
        add_item(environment, "LD_PRELOAD", ours->runtime, RUNTIME_FILE);
        add_item(environment, "LD_LIBRARY_PATH", ours->folder, "fprof");
        add_item(environment, "ASAN_OPTIONS", ASAN_OPTION, ASAN_OPTION);
    }
    if (packer_size(&environment->added) > added_before) {
        struct packer *text = begin_entry(environment, ADDED_VARIABLE);
        pack_text(text, packer_text(&environment->added));
        pack_byte(text, 0);
    }
}
