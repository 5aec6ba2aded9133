#include "libfmt/symbols/held_modules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>

struct held_modules {
    struct intern_table keys;
    ARRAY(struct held_module) modules; // for each key
};

struct held_modules *held_modules_new(void) {
    return allocate_zeroed(1, sizeof(struct held_modules));
}

void held_modules_free(struct held_modules *held) {
    if (!held)
        return;
    ARRAY_EACH(module, held->modules) {
        symbol_table_free(module->table);
        found_file_close(&module->file);
    }
    free(held->modules.items);
    intern_table_free(&held->keys);
    free(held);
}

// A build-id is the same under every path.
static char *key_of(const struct module_identity *module) {
    return module->build_id_size ? build_id_text(module)
                                 : format_text("%" PRIu64 " %" PRIu64 " %s", module->file_size,
                                               module->mtime_ns, module->path);
}

// The lowest free descriptor is always given out first, so this leaves half of them for other work.
static bool is_descriptor_spare(int fd) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 2;
}

static void hold(struct held_module *held, const struct module_identity *module,
                 const char *other_path) {
    struct found_file other = {.path = (char *)other_path, .fd = -1};
    struct search_paths paths = {.is_offline = true, .opened = other_path ? &other : NULL};
    struct module_file file;
    if (!module_file_open(&file, module, &paths)) {
        held->has_own_dwarf = file.has_dwarf && !file.debug.path;
        held->table = symbol_table_read(&file);
        if (file.has_dwarf && file.path && is_descriptor_spare(file.fd))
            held->file = (struct found_file){.path = copy_text(module->path),
                                             .fd = fcntl(file.fd, F_DUPFD_CLOEXEC, 0)};
    }
    module_file_close(&file);
}

const struct symbol_table *held_modules_add(struct held_modules *held,
                                            const struct module_identity *module,
                                            const char *other_path) {
    AUTO_FREE char *key = key_of(module);
    uint32_t index = intern_text_index(&held->keys, key);
    bool is_new = index == held->modules.count;
    if (is_new)
        ARRAY_PUSH(held->modules, (struct held_module){.file.fd = -1});
    struct held_module *entry = &held->modules.items[index];
    if (is_new || (!entry->table && other_path))
        hold(entry, module, other_path);
    return entry->table;
}

const struct held_module *held_modules_find(const struct held_modules *held,
                                            const struct module_identity *module) {
    AUTO_FREE char *key = key_of(module);
    uint32_t index = intern_find(&held->keys, key, strlen(key));
    return index != NO_INDEX && held->modules.items[index].table ? &held->modules.items[index]
                                                                 : NULL;
}
