#include "libfmt/symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>

#include "libfmt/text/text.h"

enum {
    MAX_MANGLED_BYTES = 16 << 10,  // the demangler's stack grows with the name
    MAX_DEMANGLED_BYTES = 1 << 20, // back references can double the text again and again
    OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

struct names plain_names(const char *name) {
    return (struct names){name, name, name, name, .parameters = ""};
}

// The length of the symbol without suffixes such as ".lto_priv.0" and "@GLIBC_2.34".
static size_t core_length(const char *symbol) {
    static const char *const added[] = {".lto_priv",  ".llvm", ".__uniq", ".localalias",
                                        ".constprop", ".isra", ".part"};
    size_t length = strcspn(symbol, "@");
    for (size_t before = 0; length != before;) {
        size_t digits = before = length;
        while (digits && isdigit((unsigned char)symbol[digits - 1]))
            digits--;
        // The number is all that tells a function's OpenMP regions apart.
        if (digits > 1 && digits < length && symbol[digits - 1] == '.' &&
            !ends_with(symbol, digits, "._omp_fn.") &&
            !ends_with(symbol, digits, ".omp_outlined.."))
            length = digits - 1;
        for (size_t i = 0; i < COUNT_OF(added); i++)
            if (length > strlen(added[i]) && ends_with(symbol, length, added[i]))
                length -= strlen(added[i]);
    }
    return length ?: strlen(symbol);
}

struct output {
    ARRAY(char) text;
    jmp_buf too_long;
};

static void collect(const char *text, size_t size, void *context) {
    struct output *output = context;
    if (output->text.count + size > MAX_DEMANGLED_BYTES)
        longjmp(output->too_long, 1);
    ARRAY_RESERVE(output->text, output->text.count + size + 1);
    *(char *)mempcpy(output->text.items + output->text.count, text, size) = '\0';
    output->text.count += size;
}

typedef int demangler(const char *, int, demangle_callbackref, void *);

static const char *run(demangler *demangle, const char *symbol, int options,
                       struct intern_table *texts) {
    AUTO_FREE struct output *output = allocate_zeroed(1, sizeof *output);
    const char *volatile name = NULL;
    if (setjmp(output->too_long) == 0) {
        if (demangle(symbol, options, collect, output) && output->text.count)
            name = intern_text(texts, output->text.items);
    }
    free(output->text.items);
    return name;
}

static void put_component(FILE *out, struct demangle_component *component) {
    size_t size;
    AUTO_FREE char *text = cplus_demangle_print(OPTIONS, component, 32, &size);
    if (!text) // a conversion to a template parameter
        fputs("operator cast", out);
    else if (component->type == DEMANGLE_COMPONENT_OPERATOR)
        fputs(text, out);
    else
        fprintf(out, "%.*s", (int)strcspn(text, "<"), text);
}

static struct demangle_component *without_wrappers(struct demangle_component *component,
                                                   struct names *names) {
    for (;; component = component->u.s_binary.left) {
        switch (component->type) {
        case DEMANGLE_COMPONENT_TEMPLATE:
            names->is_template = true;
            break;
        case DEMANGLE_COMPONENT_TYPED_NAME:
        case DEMANGLE_COMPONENT_TAGGED_NAME:
        case DEMANGLE_COMPONENT_CONST_THIS:
        case DEMANGLE_COMPONENT_VOLATILE_THIS:
        case DEMANGLE_COMPONENT_RESTRICT_THIS:
        case DEMANGLE_COMPONENT_REFERENCE_THIS:
        case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
            break;
        default:
            return component;
        }
    }
}

static bool prints_with_prefix(struct demangle_component *component, const char *prefix) {
    size_t size;
    AUTO_FREE char *text = cplus_demangle_print(OPTIONS, component, 32, &size);
    return text && starts_with(text, prefix);
}

// Walks the parsed name: in text, `<` may as well be an operator as a bracket.
// `is_called` tells that operator() follows. Returns whether the name ends in a lambda.
static bool put_brief(FILE *out, struct demangle_component *component, bool is_called,
                      struct names *names);

static bool put_member(FILE *out, struct demangle_component *scope,
                       struct demangle_component *member, bool is_called, struct names *names) {
    bool calls_scope = prints_with_prefix(member, "operator()");
    bool is_in_lambda = put_brief(out, scope, calls_scope, names);
    if (is_in_lambda && calls_scope)
        return false; // that is what a lambda is for
    fputs("::", out);
    // libiberty would name these after whatever name it saw last.
    if (is_in_lambda && member->type == DEMANGLE_COMPONENT_CTOR)
        fputs("{lambda}", out);
    else if (is_in_lambda && member->type == DEMANGLE_COMPONENT_DTOR)
        fputs("~{lambda}", out);
    else
        return put_brief(out, member, is_called, names);
    return false;
}

static bool put_brief(FILE *out, struct demangle_component *component, bool is_called,
                      struct names *names) {
    component = without_wrappers(component, names);
    struct demangle_component *left = component->u.s_binary.left,
                              *right = component->u.s_binary.right;
    switch (component->type) {
    case DEMANGLE_COMPONENT_QUAL_NAME:
    case DEMANGLE_COMPONENT_LOCAL_NAME:
        return put_member(out, left, without_wrappers(right, names), is_called, names);
    case DEMANGLE_COMPONENT_CLONE:
        put_brief(out, left, false, names);
        component = right;
        break;
    case DEMANGLE_COMPONENT_LAMBDA:
        fprintf(out, "{lambda#%d}", component->u.s_unary_num.num + 1);
        return true;
    case DEMANGLE_COMPONENT_NAME:
        // clang numbers a file's lambdas and other unnamed types as $_N, and gcc the latter.
        if (is_called && prints_with_prefix(component, "$_")) {
            fprintf(out, "{lambda$%.*s}", component->u.s_name.len - 2, component->u.s_name.s + 2);
            return true;
        }
        if (prints_with_prefix(component, "._anon_")) {
            fputs("{unnamed type}", out);
            return false;
        }
        break;
    case DEMANGLE_COMPONENT_CTOR:
        names->is_for_base = component->u.s_ctor.kind == gnu_v3_base_object_ctor;
        break;
    case DEMANGLE_COMPONENT_DTOR:
        names->is_deleting = component->u.s_dtor.kind == gnu_v3_deleting_dtor;
        names->is_for_base = component->u.s_dtor.kind == gnu_v3_base_object_dtor;
        break;
    default:
        break;
    }
    put_component(out, component);
    return false;
}

static const char *brief_cxx(struct names *names, struct intern_table *texts) {
    AUTO_FREE void *memory = NULL;
    struct demangle_component *tree = cplus_demangle_v3_components(names->raw, OPTIONS, &memory);
    if (!tree)
        return names->signature;
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    put_brief(out, tree, false, names);
    fclose(out);
    return intern_text(texts, text);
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

struct names demangle_symbol(const char *symbol, struct intern_table *texts) {
    AUTO_FREE char *core = checked(strndup(symbol, core_length(symbol)));
    struct names names = plain_names(intern_text(texts, core));
    const char *name, *in_module = strstr(core, "_MOD_");
    if (strlen(core) > MAX_MANGLED_BYTES || *core != '_')
        return names;
    if ((name = run(rust_demangle_callback, core, DMGL_PARAMS, texts))) {
        names.full = names.signature = name;
        names.brief = without_generics(name, texts);
        names.is_template = true; // in the legacy scheme, instantiations differ only in a hash
    } else if ((name = run(cplus_demangle_v3_callback, core, OPTIONS, texts))) {
        names.full = name;
        names.signature =
            run(cplus_demangle_v3_callback, core, OPTIONS | DMGL_RET_DROP, texts) ?: name;
        names.brief = brief_cxx(&names, texts);
        names.parameters = without_generics(last_parentheses(names.signature), texts);
    } else if (starts_with(core, "__") && in_module && in_module > core + 2) { // gfortran
        AUTO_FREE char *qualified =
            format_text("%.*s::%s", (int)(in_module - core - 2), core + 2, in_module + 5);
        names.brief = intern_text(texts, qualified);
    }
    return names;
}
