// The functions that a loaded module takes from others: the slots of its global offset table.
#pragma once

#include "libraw/runtime/ids/loaded_module.h"

struct import {
    const char *name;
    void **slot;
    uintptr_t address;    // of the module's own definition, or of its stub; or 0
    bool is_defined_here; // and so the module may well have been given its own
};

typedef void import_visitor(void *context, const struct import *import);

void imports_visit(const struct loaded_module *module, import_visitor *visit, void *context);

// Whether the name is that of a hook, of either kind.
bool import_is_hook(const char *name);

// Whether the module has hooks, or uses fprof.h.
bool imports_include_runtime(const struct loaded_module *module);

// Points the slot at another function, even if the loader has made it read-only.
bool import_redirect(const struct loaded_module *module, void **slot, void *function);

// The address of what the module itself exports under that name, or 0.
uintptr_t exported_address(const struct loaded_module *module, const char *name);

// The value of an entry of the dynamic section, or 0.
uint64_t dynamic_value(const struct loaded_module *module, int64_t tag);
