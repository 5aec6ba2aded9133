#include "cli/record/watch/catalogs.h"

#include "libraw/reader/events_head.h"

// The process may see other files than we do, and its program may have been replaced already.
static void hold_module(struct catalogs *catalogs, uint32_t pid,
                        const struct catalog_entry *entry) {
    struct unpacker bytes = unpacker_over(entry->packed, entry->size);
    size_t count = catalogs->seen.modules.count;
    if (module_unpack(&bytes, &catalogs->seen, &catalogs->seen) != count)
        return;
    const struct module_identity *module = &catalogs->seen.modules.items[count];
    AUTO_FREE char *program = format_text("/proc/%u/exe", pid);
    AUTO_FREE char *in_its_root = format_text("/proc/%u/root/%s", pid, module->path);
    if (!held_modules_add(catalogs->held, module, NULL) &&
        !held_modules_add(catalogs->held, module, program))
        held_modules_add(catalogs->held, module, in_its_root);
}

void catalogs_read_on(struct catalogs *catalogs, struct watched_process *process,
                      entry_visitor *visit, void *context) {
    process_follow_growth(process);
    struct catalog_view catalog = spool_catalog(&process->spool);
    for (const struct catalog_entry *entry; (entry = catalog_at(catalog, process->unread_id));
         process->unread_id += catalog_units(entry->size)) {
        if (entry->kind == CATALOG_MODULE)
            hold_module(catalogs, process->pid, entry);
        if (visit)
            visit(context, process, catalog, process->unread_id);
    }
}

void catalogs_free(struct catalogs *catalogs) {
    dump_close(&catalogs->seen);
}
