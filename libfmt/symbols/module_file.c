#include "libfmt/symbols/module_file.h"

#include "libfmt/text/text.h"

// Where libdwfl looks for what dwz has moved out of a debug file. It wants absolute directories.
static char *debug_search_path(const struct search_paths *paths) {
    char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    fputs(":.debug", out);
    ARRAY_EACH(directory, paths->debug_dirs) {
        AUTO_FREE char *absolute = realpath(*directory, NULL);
        fprintf(out, ":%s", absolute ?: "");
    }
    AUTO_FREE char *sysroot = paths->sysroot ? realpath(paths->sysroot, NULL) : NULL;
    fprintf(out, ":%s/usr/lib/debug:/usr/lib/debug", sysroot ?: "");
    fclose(out);
    return text;
}

// libdwfl asks first for the debug file, if the module has no DWARF, and then for dwz's.
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found) {
    struct module_file *file = *context;
    if (file->debug.path) {
        int fd = file->debug.fd;
        *found = file->debug.path;
        file->debug = (struct found_file){0};
        return fd;
    }
    // With no build-id to check, libdwfl would take any NAME.debug on trust.
    const unsigned char *id;
    GElf_Addr address;
    if (dwfl_module_build_id(module, &id, &address) <= 0)
        return -1;
    // Only the standard search goes on to debuginfod.
    return (file->is_offline ? dwfl_build_id_find_debuginfo : dwfl_standard_find_debuginfo)(
        module, context, name, base, path, link, checksum, found);
}

// On success the session takes over the descriptor.
static void start_session(struct module_file *file, struct found_file *main,
                          const struct search_paths *paths) {
    file->is_offline = paths->is_offline;
    file->debug_path = debug_search_path(paths);
    file->callbacks =
        (Dwfl_Callbacks){.find_debuginfo = find_debug_file, .debuginfo_path = &file->debug_path};
    file->session = checked(dwfl_begin(&file->callbacks));
    file->module =
        dwfl_report_elf(file->session, path_name(main->path), main->path, main->fd, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    if (!file->module)
        return;
    void **context;
    dwfl_module_info(file->module, &context, NULL, NULL, NULL, NULL, &file->path, NULL);
    *context = file;
    file->fd = main->fd;
    main->fd = -1;
}

const char *module_file_open(struct module_file *file, const struct module_identity *module,
                             const struct search_paths *paths) {
    static const char *const problems[] = {
        [FILE_MISSING] = "is missing",
        [FILE_UNREADABLE] = "cannot be read",
        [FILE_NOT_ELF] = "is damaged, or is no ELF file",
        [FILE_CHANGED] = "has changed since it was recorded",
    };
    struct module_files found = module_search(module, paths);
    enum fitness fitness = MAXIMUM(found.code.fitness, found.debug.fitness);
    *file = (struct module_file){.has_dwarf = fitness == FILE_HAS_DWARF};
    if (found.code.fitness >= FILE_STRIPPED) {
        start_session(file, &found.code, paths);
        if (found.debug.fitness > found.code.fitness) {
            file->debug = found.debug;
            found.debug = (struct found_file){.fd = -1};
        }
    } else if (found.debug.fitness >= FILE_STRIPPED) {
        start_session(file, &found.debug, paths);
        file->path = NULL;
    }
    found_file_close(&found.code);
    found_file_close(&found.debug);
    return file->module ? NULL : problems[fitness < FILE_STRIPPED ? fitness : FILE_NOT_ELF];
}

void module_file_close(struct module_file *file) {
    dwfl_end(file->session);
    if (file->debug.path)
        found_file_close(&file->debug);
    free(file->debug_path);
    *file = (struct module_file){0};
}
