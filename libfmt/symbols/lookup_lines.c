// libdw's shortcuts fail here: dwfl_module_getsrc needs .debug_aranges, which clang omits, and
// dwarf_decl_file misses clang's DWARF 5 main file and aborts on split DWARF.
#include <dwarf.h>

#include "libfmt/symbols/lookup_lines.h"
#include "libfmt/symbols/source_path.h"

enum { MAX_NESTING = 256 };

struct walk {
    struct function_name *names;
    size_t count;
    struct intern_table *texts;
    Dwarf_Addr bias;
    Dwarf_Die *skeleton; // of the unit being walked, which is the unit itself unless it is split
};

static const char *compilation_directory(Dwarf_Die *unit) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
}

static void set_place(const struct walk *walk, struct function_name *name, Dwarf_Die *unit,
                      const char *file, int line) {
    const char *directory = compilation_directory(unit) ?: compilation_directory(walk->skeleton);
    AUTO_FREE char *path = source_path(directory, file);
    name->file = intern_text(walk->texts, path);
    name->line = line > 0 ? (uint32_t)line : 0;
}

static void place_by_declaration(const struct walk *walk, struct function_name *name,
                                 Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    Dwarf_Half version;
    size_t file_count;
    int line;
    // With LTO the attribute is in another unit, which has its own table of files.
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, &file_count) != 0 || index >= file_count ||
        (index == 0 && version < 5) || dwarf_decl_line(function, &line) != 0)
        return;
    const char *file = dwarf_filesrc(files, index, NULL, NULL);
    if (file)
        set_place(walk, name, &unit, file, line);
}

static void visit_function(const struct walk *walk, Dwarf_Die *function) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
        size_t at = first_name_from(walk->names, walk->count, start + walk->bias);
        if (at < walk->count && walk->names[at].address == start + walk->bias &&
            !walk->names[at].file)
            place_by_declaration(walk, &walk->names[at], function);
    }
}

static void visit_children(const struct walk *walk, Dwarf_Die *parent, int nesting) {
    Dwarf_Die child;
    if (nesting > MAX_NESTING || dwarf_child(parent, &child) != 0)
        return;
    do {
        switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram:
            visit_function(walk, &child);
            __attribute__((fallthrough));
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_lexical_block:
            visit_children(walk, &child, nesting + 1);
            break;
        default:
            break;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
}

// For gcc's lambdas and -gline-tables-only, which declare nothing.
static void place_by_line_table(const struct walk *walk, struct function_name *name) {
    Dwarf_Line *row = dwarf_getsrc_die(walk->skeleton, name->address - walk->bias);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line;
    if (file && dwarf_lineno(row, &line) == 0)
        set_place(walk, name, walk->skeleton, file, line);
}

// Only a unit that holds a wanted function is walked, and only then is its .dwo file opened.
static void visit_unit(const struct walk *walk, Dwarf_CU *unit) {
    bool is_walked = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(walk->skeleton, next, &base, &start, &end)) > 0;) {
        size_t at =
            start ? first_name_from(walk->names, walk->count, start + walk->bias) : walk->count;
        for (; at < walk->count && walk->names[at].address < end + walk->bias; at++) {
            Dwarf_Die split;
            uint8_t type;
            if (!walk->names[at].file && !is_walked &&
                dwarf_cu_info(unit, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0) {
                visit_children(walk, type == DW_UT_skeleton && split.addr ? &split : walk->skeleton,
                               0);
                is_walked = true;
            }
            if (!walk->names[at].file)
                place_by_line_table(walk, &walk->names[at]);
        }
    }
}

bool lookup_lines(const struct module_file *file, struct function_name *names, size_t count,
                  struct intern_table *texts) {
    Dwarf_Die skeleton;
    struct walk walk = {names, count, texts, 0, &skeleton};
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &walk.bias);
    if (!dwarf)
        return !file->has_dwarf;
    int status;
    for (Dwarf_CU *unit = NULL;
         (status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &skeleton, NULL)) == 0;) {
        if (!skeleton.addr) // of an unknown version
            return false;
        visit_unit(&walk, unit);
    }
    return status > 0;
}
