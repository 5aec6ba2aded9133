#include "libraw/runtime/process/inheritance.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "libraw/config/dump_path.h"
#include "libraw/config/environment.h"
#include "libraw/format/packer.h"
#include "libraw/runtime/syscalls/seccomp.h"

const char *list_find(const char *list, const char *separators, const char *name, size_t *length) {
    const char *found = NULL;
    size_t name_length = strlen(name);
    for (const char *item = list, *end = list; item; item = *end ? ++end : NULL) {
        while (!strchr(separators, *end))
            end++;
        if ((size_t)(end - item) < name_length)
            continue;
        const char *tail = end - name_length;
        if (memcmp(tail, name, name_length) == 0 && (tail == item || tail[-1] == '/')) {
            found = item;
            *length = (size_t)(end - item);
        }
    }
    return found;
}

// Returns NULL if there is no text, or no room.
static const char *keep(struct packer *store, const char *text, size_t length) {
    const char *copy = (const char *)store->at;
    if (!text || length + 2 > (size_t)(store->end - store->at))
        return NULL;
    pack_bytes(store, text, length);
    pack_byte(store, 0);
    return copy;
}

static const char *keep_item(struct packer *store, const char *variable, const char *separators,
                             const char *name) {
    size_t length = 0;
    const char *item = list_find(setting(variable), separators, name, &length);
    return keep(store, item, length);
}

static void read_environment(struct inheritance *kept) {
    static char text[8 * sizeof(struct path)];
    struct packer store = packer_over(text, sizeof text);
    const char *output = setting("FPROF_OUT");
    kept->output = keep(&store, output, output ? strlen(output) : 0);
    if (dump_is_of_record()) {
        const char *dump = strchr(setting("FPROF_RUN"), ':') + 1;
        kept->dump = keep(&store, dump, strlen(dump));
    }
    kept->runtime = keep_item(&store, "LD_PRELOAD", ": ", RUNTIME_FILE);
    if (kept->runtime && !strchr(kept->runtime, '/'))
        kept->folder = keep_item(&store, "LD_LIBRARY_PATH", ":", "fprof");
    kept->settings = (const char *)store.at;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "FPROF_", strlen("FPROF_")) == 0 && strchr(*entry, '=') &&
            !value_if_named(*entry, ADDED_VARIABLE) && !value_if_named(*entry, SECCOMP_VARIABLE))
            keep(&store, *entry, strlen(*entry));
    keep_settings(kept->settings);
    seccomp_text(&(size_t){0}); // which takes its own copy
}

const struct inheritance *inheritance(void) {
    static struct inheritance kept = {.settings = ""};
    static atomic_flag is_read;
    if (environ && !atomic_flag_test_and_set(&is_read) && !getauxval(AT_SECURE))
        read_environment(&kept);
    return &kept;
}

// Returns whether anything is left of the variable.
static bool drop_last_item(char *value, const char *item) {
    size_t length = strlen(value), item_length = item ? strlen(item) : 0;
    if (!item || length < item_length || strcmp(value + length - item_length, item) != 0)
        return true;
    if (length > item_length)
        value[length - item_length - 1] = '\0';
    return length > item_length;
}

static bool survives_hiding(char *entry, const char *added) {
    char name[64] = "";
    char *value = strchr(entry, '=');
    if (!value || (size_t)(++value - entry) > sizeof name)
        return true;
    copy_string(name, (size_t)(value - entry), entry);
    if (!*name || !list_find(added, ",", name, &(size_t){0}))
        return strcmp(name, ADDED_VARIABLE) != 0;
    if (strcmp(name, "LD_PRELOAD") == 0)
        return drop_last_item(value, inheritance()->runtime);
    if (strcmp(name, "LD_LIBRARY_PATH") == 0)
        return drop_last_item(value, inheritance()->folder);
    return strcmp(name, "ASAN_OPTIONS") == 0 && drop_last_item(value, ASAN_OPTION);
}

// In place, since `main` gets the same array.
void inheritance_hide(void) {
    const char *added =
        *inheritance()->settings || inheritance()->runtime ? setting(ADDED_VARIABLE) : NULL;
    if (!added)
        return;
    char **to = environ, **from = environ;
    for (; *from; from++)
        if (survives_hiding(*from, added))
            *to++ = *from;
    while (to < from)
        *to++ = NULL;
}
