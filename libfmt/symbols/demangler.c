#include "libfmt/symbols/demangler.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> // Red Hat and Arch
#endif

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum {
    MAX_DEMANGLED_BYTES = 4 << 20, // back references can double the text again and again
    OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
};

struct output {
    ARRAY(char) text;
    size_t printed_bytes; // including what was cut again
    jmp_buf too_long;
};

static void collect(const char *text, size_t size, void *context) {
    struct output *out = context;
    if ((out->printed_bytes += size) > MAX_DEMANGLED_BYTES)
        longjmp(out->too_long, 1);
    ARRAY_RESERVE(out->text, out->text.count + size + 1);
    *(char *)mempcpy(out->text.items + out->text.count, text, size) = '\0';
    out->text.count += size;
}

static void put(struct output *out, const char *text) {
    collect(text, strlen(text), out);
}

static void cut(struct output *out, size_t length) {
    out->text.count = length;
    put(out, "");
}

static bool print(struct output *out, struct demangle_component *component) {
    return cplus_demangle_print_callback(OPTIONS, component, collect, out);
}

static void put_component(struct output *out, struct demangle_component *component) {
    size_t start = out->text.count;
    if (!print(out, component)) { // a conversion to a template parameter
        cut(out, start);
        put(out, "operator cast");
    } else if (component->type != DEMANGLE_COMPONENT_OPERATOR) {
        cut(out, start + strcspn(out->text.items + start, "<"));
    }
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

static bool prints_with_prefix(struct output *out, struct demangle_component *component,
                               const char *prefix) {
    size_t start = out->text.count;
    bool matches = print(out, component) && starts_with(out->text.items + start, prefix);
    cut(out, start);
    return matches;
}

// Walks the parsed name: in text, `<` may as well be an operator as a bracket.
// `is_called` tells that operator() follows. Returns whether the name ends in a lambda.
static bool put_brief(struct output *out, struct demangle_component *component, bool is_called,
                      struct names *names);

static bool put_member(struct output *out, struct demangle_component *scope,
                       struct demangle_component *member, bool is_called, struct names *names) {
    bool calls_scope = prints_with_prefix(out, member, "operator()");
    bool is_in_lambda = put_brief(out, scope, calls_scope, names);
    if (is_in_lambda && calls_scope)
        return false; // that is what a lambda is for
    put(out, "::");
    // libiberty would name these after whatever name it saw last.
    if (is_in_lambda && member->type == DEMANGLE_COMPONENT_CTOR)
        put(out, "{lambda}");
    else if (is_in_lambda && member->type == DEMANGLE_COMPONENT_DTOR)
        put(out, "~{lambda}");
    else
        return put_brief(out, member, is_called, names);
    return false;
}

static bool put_brief(struct output *out, struct demangle_component *component, bool is_called,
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
        put(out, format_short("{lambda#%d}", component->u.s_unary_num.num + 1).text);
        return true;
    case DEMANGLE_COMPONENT_NAME:
        // clang numbers a file's lambdas and other unnamed types as $_N, and gcc the latter.
        if (is_called && prints_with_prefix(out, component, "$_")) {
            put(out, "{lambda$");
            collect(component->u.s_name.s + 2, (size_t)component->u.s_name.len - 2, out);
            put(out, "}");
            return true;
        }
        if (prints_with_prefix(out, component, "._anon_")) {
            put(out, "{unnamed type}");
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

static bool put_form(struct output *out, enum demangled_form form, struct names *names,
                     struct demangle_component *tree) {
    switch (form) {
    case RUST_FULL:
        return rust_demangle_callback(names->raw, DMGL_PARAMS, collect, out);
    case CXX_FULL:
        return cplus_demangle_v3_callback(names->raw, OPTIONS, collect, out);
    case CXX_SIGNATURE:
        return cplus_demangle_v3_callback(names->raw, OPTIONS | DMGL_RET_DROP, collect, out);
    default:
        if (tree)
            put_brief(out, tree, false, names);
        return tree;
    }
}

const char *demangler_run(enum demangled_form form, struct names *names,
                          struct intern_table *texts) {
    AUTO_FREE void *memory = NULL;
    struct demangle_component *volatile tree =
        form == CXX_BRIEF ? cplus_demangle_v3_components(names->raw, OPTIONS, &memory) : NULL;
    AUTO_FREE struct output *out = allocate_zeroed(1, sizeof *out);
    const char *volatile name = NULL;
    if (setjmp(out->too_long) == 0) {
        if (put_form(out, form, names, tree) && out->text.count)
            name = intern_text(texts, out->text.items);
    }
    free(out->text.items);
    return name;
}

// libiberty keeps its tree on the stack, recurses for each level of it, and has a table there with
// a copy of every template (I) for every reference (R or O). It may count each of those twice.
size_t demangler_stack_bytes(const char *symbol) {
    size_t length = 0, templates = 0, references = 0;
    for (; symbol[length]; length++) {
        templates += symbol[length] == 'I';
        references += symbol[length] == 'R' || symbol[length] == 'O';
    }
    return 512 * length + 4 * templates * references * 2 * sizeof(void *);
}
