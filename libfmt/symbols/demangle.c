#include "libfmt/symbols/demangle.h"

#include <ctype.h>
#include <pthread.h>

#include "libfmt/symbols/demangler.h"
#include "libfmt/symbols/symbol_parts.h"
#include "libfmt/text/text.h"

enum {
    CALLERS_STACK_BYTES = 1 << 20, // what we dare to take of the stack that we are called on
    OWN_STACK_BYTES = 1 << 30,     // at most; only the pages that get used cost memory
};

struct job {
    struct names *names;
    struct intern_table *texts;
};

static const char *keep(struct intern_table *texts, char *text) {
    const char *kept = intern_text(texts, text);
    free(text);
    return kept;
}

// Drops each <...> that follows a name. Rust's leading <Type as Trait> stays.
static const char *without_generics(const char *text, struct intern_table *texts) {
    AUTO_FREE char *copy = copy_text(text);
    size_t length = 0, depth = 0;
    for (const char *at = text; *at; at++) {
        bool after_colons = ends_with(copy, length, "::") && !starts_with(at, "<impl ");
        bool after_name =
            length && (isalnum((unsigned char)copy[length - 1]) || copy[length - 1] == '_');
        if (*at == '<' && (depth || after_name || after_colons))
            length -= depth++ == 0 && after_colons ? 2 : 0;
        else if (depth)
            depth -= *at == '>' && at[-1] != '-';
        else
            copy[length++] = *at;
    }
    copy[length] = '\0';
    return intern_text(texts, copy);
}

static const char *last_parentheses(const char *text) {
    size_t depth = 0;
    for (const char *at = strrchr(text, ')'); at && at >= text; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0)
            return at;
    }
    return "";
}

static void *demangle(void *context) {
    struct names *names = ((struct job *)context)->names;
    struct intern_table *texts = ((struct job *)context)->texts;
    const char *name;
    if ((name = demangler_run(RUST_FULL, names, texts))) {
        names->full = names->signature = name;
        names->brief = without_generics(name, texts);
        names->is_template = true; // in the legacy scheme, instantiations differ only in a hash
        names->is_unreadable = false;
    } else if ((name = demangler_run(CXX_FULL, names, texts))) {
        names->full = name;
        names->signature = demangler_run(CXX_SIGNATURE, names, texts) ?: name;
        names->brief = demangler_run(CXX_BRIEF, names, texts) ?: names->signature;
        names->parameters = without_generics(last_parentheses(names->signature), texts);
        names->is_unreadable = false;
    } else if ((name = demangler_run(CXX_BRIEF, names, texts))) {
        // Its types are too deep or too long to print.
        names->brief = name;
        names->full = names->signature =
            keep(texts, format_text("%s%s(...)", name, names->is_template ? "<...>" : ""));
    }
    return NULL;
}

// A long symbol gets a thread of its own, for the sake of the stack.
static void demangle_with_room(struct job job) {
    size_t stack_bytes = demangler_stack_bytes(job.names->raw);
    if (stack_bytes <= CALLERS_STACK_BYTES) {
        demangle(&job);
    } else if (stack_bytes <= OWN_STACK_BYTES) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        if (pthread_attr_setstacksize(&attributes, stack_bytes + CALLERS_STACK_BYTES) == 0 &&
            pthread_create(&thread, &attributes, demangle, &job) == 0)
            pthread_join(thread, NULL);
        pthread_attr_destroy(&attributes);
    }
}

static struct names names_in_source(const char *symbol, struct intern_table *texts) {
    struct names names = plain_names(symbol);
    const char *in_module = strstr(symbol, "_MOD_");
    if (is_mangled(symbol) || starts_with(symbol, "_GLOBAL_")) {
        // A C name may start with _R too.
        names.is_unreadable = symbol[1] == 'Z';
        demangle_with_room((struct job){&names, texts});
    } else if (starts_with(symbol, "__") && in_module && in_module > symbol + 2) { // gfortran
        names.brief = keep(texts, format_text("%.*s::%s", (int)(in_module - symbol - 2), symbol + 2,
                                              in_module + 5));
    }
    return names;
}

static const char *with_openmp(const char *name, const struct symbol_parts *parts,
                               struct intern_table *texts) {
    return keep(texts, format_text("%s%s[omp %s %u]", name, *name ? " " : "", parts->openmp,
                                   parts->openmp_number));
}

static struct names names_of_one(const char *symbol, struct intern_table *texts) {
    struct symbol_parts parts = symbol_parts(symbol);
    struct names names =
        names_in_source(keep(texts, checked(strndup(symbol, parts.source_length))), texts);
    if (parts.openmp) {
        names.raw = keep(texts, checked(strndup(symbol, parts.function_length)));
        names.full = with_openmp(names.full, &parts, texts);
        names.signature = with_openmp(names.signature, &parts, texts);
        names.brief = with_openmp(names.brief, &parts, texts);
    }
    names.clone = parts.clone;
    names.is_part = parts.is_part;
    return names;
}

// Lists one form of the members' names, each text once.
static const char *list_merged(const struct names *members, size_t offset_of_form,
                               struct intern_table *texts) {
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    struct index_map seen = {0};
    uint32_t count = 0;
    for (const struct names *member = members; member; member = member->next_merged, count++) {
        const char *name = *(const char *const *)((const char *)member + offset_of_form);
        if (index_map_add(&seen, 0, (uintptr_t)name, count) == count)
            fprintf(out, "%s%s", count ? MERGED_SEPARATOR : "", name);
    }
    index_map_free(&seen);
    fclose(out);
    return intern_text(texts, text);
}

static struct names names_of_merged(const char *symbol, struct intern_table *texts) {
    AUTO_FREE char *copy = copy_text(symbol);
    ARRAY(struct names) members = {0};
    for (char *start = copy, *end; start; start = end ? end + strlen(MERGED_SEPARATOR) : NULL) {
        if ((end = strstr(start, MERGED_SEPARATOR)))
            *end = '\0';
        ARRAY_PUSH(members, names_of_one(start, texts));
    }
    // The table of texts keeps the members too, from the last to the first.
    const struct names *first = NULL;
    for (size_t i = members.count; i--;) {
        members.items[i].next_merged = first;
        uint32_t kept = intern_add(texts, &members.items[i], sizeof *members.items);
        first = (const void *)texts->entries.items[kept].bytes;
    }
    free(members.items);
    return (struct names){.raw = list_merged(first, offsetof(struct names, raw), texts),
                          .full = list_merged(first, offsetof(struct names, full), texts),
                          .signature = list_merged(first, offsetof(struct names, signature), texts),
                          .brief = list_merged(first, offsetof(struct names, brief), texts),
                          .parameters = "",
                          .next_merged = first};
}

struct names demangle_symbol(const char *symbol, struct intern_table *texts) {
    return (strstr(symbol, MERGED_SEPARATOR) ? names_of_merged : names_of_one)(symbol, texts);
}
