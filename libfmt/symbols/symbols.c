#include "libfmt/symbols/symbols.h"

#include <inttypes.h>

#include "libfmt/symbols/lookup_lines.h"
#include "libfmt/text/text.h"

struct module_state {
    ARRAY(struct function_name) names;
    size_t named;
    bool has_symbols, has_lines, needs_file, has_sampled, has_traced;
};

struct symbols {
    const struct dump *dump;
    struct symbol_options options;
    struct messages *messages;
    struct module_state *modules;
    struct names *names; // for each function; zeroed until asked for
    struct intern_table texts;
    struct build_id_index debug_files;
    bool has_warned_of_mangled;
};

static int by_address(const void *a, const void *b) {
    return COMPARE(((const struct function_name *)a)->address,
                   ((const struct function_name *)b)->address);
}

struct symbols *symbols_new(const struct dump *dump, const struct symbol_options *options,
                            struct messages *messages) {
    struct symbols *symbols = allocate_zeroed(1, sizeof *symbols);
    *symbols =
        (struct symbols){.dump = dump,
                         .options = *options,
                         .messages = messages,
                         .modules = allocate_zeroed(dump->modules.count, sizeof *symbols->modules),
                         .names = allocate_zeroed(dump->functions.count, sizeof *symbols->names)};
    symbols->options.paths.index = &symbols->debug_files;
    bool has_new_places =
        options->refresh || options->paths.sysroot || options->paths.debug_dirs.count;
    ARRAY_EACH(function, dump->functions) {
        if (function->module == NO_INDEX)
            continue;
        struct module_state *module = &symbols->modules[function->module];
        ARRAY_PUSH(module->names, (struct function_name){function->address, function->name,
                                                         function->file, function->line});
        module->needs_file |= !function->name || (!function->file && has_new_places);
        module->has_sampled |= function->is_sampled;
        module->has_traced |= !function->is_sampled;
    }
    for (size_t i = 0; i < dump->modules.count; i++)
        ARRAY_SORT(symbols->modules[i].names, by_address);
    return symbols;
}

void symbols_free(struct symbols *symbols) {
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->dump->modules.count; i++)
        free(symbols->modules[i].names.items);
    free(symbols->modules);
    free(symbols->names);
    intern_table_free(&symbols->texts);
    build_id_index_free(&symbols->debug_files);
    free(symbols);
}

static bool is_sampled(const struct dump *dump, uint32_t module, uint64_t address) {
    return dump->functions.items[index_map_get(&dump->functions_by_place, module, address)]
        .is_sampled;
}

// Samples fall into any stripped library of the system, which is no cause for a warning.
static void warn_of_unnamed(struct symbols *symbols, uint32_t index, const char *problem) {
    size_t unnamed = 0;
    ARRAY_EACH(name, symbols->modules[index].names)
        unnamed += !name->symbol && !is_sampled(symbols->dump, index, name->address);
    if (unnamed)
        warn_user(
            symbols->messages, "%s %s, so %zu of its functions %s only an address; %s",
            symbols->dump->modules.items[index].path, problem ?: "is stripped or damaged", unnamed,
            unnamed == 1 ? "has" : "have",
            problem
                ? "put the build that ran, or its debug file, under --debug-dir or --sysroot, or "
                  "record again"
                : "put its debug file under --debug-dir, or record a build that is not stripped");
}

// A sample's address may lie inside its function, and the line there is not the function's own.
static void take_names(struct symbols *symbols, uint32_t index, const struct symbol_table *table) {
    ARRAY_EACH(name, symbols->modules[index].names) {
        const char *symbol = symbol_table_name_at(table, name->address);
        if (!symbol && is_sampled(symbols->dump, index, name->address)) {
            const struct code_symbol *around = symbol_table_containing(table, name->address);
            symbol = around ? around->name : NULL;
            *name = (struct function_name){name->address, name->symbol};
        }
        if (symbol && !name->symbol)
            name->symbol = intern_text(&symbols->texts, symbol);
    }
}

// The file is open only for the moment: a run may have more modules than we have descriptors.
static void read_file(struct symbols *symbols, uint32_t index, bool with_lines) {
    struct module_state *module = &symbols->modules[index];
    const struct module_identity *identity = &symbols->dump->modules.items[index];
    const struct held_module *held =
        symbols->options.held ? held_modules_find(symbols->options.held, identity) : NULL;
    struct search_paths paths = symbols->options.paths;
    paths.opened = held && held->file.fd >= 0 ? &held->file : NULL;
    // The end of a recording should not wait for libc's debug file, for the line of a sampled
    // malloc.
    bool opens_file = module->needs_file && (!held || held->has_own_dwarf || module->has_traced);
    struct module_file file = {0};
    const char *problem = opens_file ? module_file_open(&file, identity, &paths) : NULL;
    if (file.module && with_lines &&
        !lookup_lines(&file, module->names.items, module->names.count, &symbols->texts))
        warn_user(symbols->messages,
                  "the debug information of %s is damaged, or in a form that libdw cannot read, so "
                  "files and lines may be missing",
                  identity->path);
    if (held) {
        take_names(symbols, index, held->table);
    } else if (file.module && (!module->has_symbols || module->has_sampled)) {
        struct symbol_table *table = symbol_table_read(&file);
        take_names(symbols, index, table);
        symbol_table_free(table);
    }
    if (!module->has_symbols) {
        ARRAY_EACH(name, module->names)
            module->named += name->symbol != NULL;
        warn_of_unnamed(symbols, index, held ? NULL : problem);
    }
    module->has_symbols = true;
    module->has_lines = with_lines || !file.module;
    module_file_close(&file);
}

struct module_names symbols_of_module(struct symbols *symbols, uint32_t index, bool with_lines) {
    const struct module_state *module = &symbols->modules[index];
    if (with_lines ? !module->has_lines : !module->has_symbols)
        read_file(symbols, index, with_lines);
    return (struct module_names){module->names.items, module->names.count, module->named};
}

static struct function_name find(struct symbols *symbols, const struct function *function,
                                 bool with_lines) {
    if (function->module == NO_INDEX)
        return (struct function_name){0};
    struct module_names module = symbols_of_module(symbols, function->module, with_lines);
    return module.names[first_name_from(module.names, module.count, function->address)];
}

const char *symbols_module(const struct symbols *symbols, uint32_t function) {
    uint32_t module = symbols->dump->functions.items[function].module;
    return module == NO_INDEX ? NULL : symbols->dump->modules.items[module].path;
}

static void warn_of_mangled(struct symbols *symbols, const char *symbol) {
    enum { SHOWN_BYTES = 60 };
    if (!symbols->has_warned_of_mangled)
        warn_user(
            symbols->messages,
            "cannot demangle %.*s%s, which is too complex or comes from a newer compiler than "
            "fprof's libiberty; for such symbols, try --names raw and that compiler's c++filt",
            SHOWN_BYTES, symbol, strlen(symbol) > SHOWN_BYTES ? "..." : "");
    symbols->has_warned_of_mangled = true;
}

// All the sampled code of a module that has no symbol is one thing to the user.
static char *stand_in_name(const struct function *function, const char *module) {
    if (!function->is_sampled)
        return format_text("%s+0x%" PRIx64, path_name(module ?: "[unknown]"), function->address);
    if (!module)
        return copy_text("[unknown code]");
    return *module == '[' ? copy_text(module) : format_text("[%s]", path_name(module));
}

const struct names *symbols_names(struct symbols *symbols, uint32_t function) {
    const struct function *entry = &symbols->dump->functions.items[function];
    struct names *names = &symbols->names[function];
    if (names->raw)
        return names;
    const char *symbol = find(symbols, entry, false).symbol;
    if (symbol) {
        *names = demangle_symbol(symbol, &symbols->texts);
        for (const struct names *each = names; each; each = each->next_merged)
            if (each->is_unreadable)
                warn_of_mangled(symbols, each->raw);
    } else if (entry->kind == FUNCTION_CODE) {
        AUTO_FREE char *name = stand_in_name(entry, symbols_module(symbols, function));
        *names = plain_names(intern_text(&symbols->texts, name));
    } else {
        *names = plain_names(entry->name);
    }
    return names;
}

// The first map that matches whole components applies.
static const char *map_source(struct symbols *symbols, const char *file) {
    ARRAY_EACH(map, symbols->options.source_maps) {
        size_t old_length = strcspn(*map, "=");
        const char *new_prefix = *map + old_length + 1;
        size_t new_length = strlen(new_prefix);
        while (old_length && (*map)[old_length - 1] == '/')
            old_length--;
        while (new_length && new_prefix[new_length - 1] == '/')
            new_length--;
        if (strncmp(file, *map, old_length) == 0 &&
            (file[old_length] == '/' || !file[old_length])) {
            const char *rest = file + old_length + (!*new_prefix && file[old_length]);
            AUTO_FREE char *mapped = format_text("%.*s%s", (int)new_length, new_prefix, rest);
            return intern_text(&symbols->texts, mapped);
        }
    }
    return file;
}

struct place symbols_place(struct symbols *symbols, uint32_t function) {
    struct function_name name = find(symbols, &symbols->dump->functions.items[function], true);
    return (struct place){name.file ? map_source(symbols, name.file) : NULL, name.line};
}
