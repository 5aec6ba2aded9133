// dlmopen, whose libraries do not see our __gmon_start__. Only the shared runtime has this wrapper:
// in a static program, the linker would warn of the function.
#include "libraw/runtime/interpose/library_load.h"

#ifndef FPROF_STATIC

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "libraw/os/kernel.h"
#include "libraw/os/path.h"
#include "libraw/runtime/ids/imports.h"
#include "libraw/runtime/interpose/real_functions.h"

#pragma weak dladdr1 // so that musl can load us

// Takes the place of the search that dlmopen would have made for our caller: by its RUNPATH, and
// with its $ORIGIN.
static const char *find_for_caller(struct path *path, const char *name, void *caller) {
    Dl_info symbol;
    void *map = NULL;
    struct loaded_module module = module_at(caller);
    if (!dladdr1(caller, &symbol, &map, RTLD_DL_LINKMAP))
        return name;
    size_t token = strncmp(name, "$ORIGIN/", 8) == 0      ? 7
                   : strncmp(name, "${ORIGIN}/", 10) == 0 ? 9
                                                          : 0;
    if (token && module.is_program) { // glibc may not have worked its origin out yet
        long length =
            KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path->text, sizeof path->text - 1);
        path->text[length < 0 ? 0 : length] = '\0';
        *(strrchr(path->text, '/') ?: path->text) = '\0';
    }
    if (token && (module.is_program || dlinfo(map, RTLD_DI_ORIGIN, path->text) == 0))
        return path_join(path, path->text, name + token);
    Dl_serinfo size, *folders;
    if (strchr(name, '/') ||
        !(dynamic_value(&module, DT_RUNPATH) || dynamic_value(&module, DT_RPATH)) ||
        dlinfo(map, RTLD_DI_SERINFOSIZE, &size) != 0 || !(folders = kernel_allocate(size.dls_size)))
        return name;
    *folders = size;
    const char *found = NULL;
    dlinfo(map, RTLD_DI_SERINFO, folders);
    const Dl_serpath *folder = folders->dls_serpath;
    for (unsigned i = 0; !found && i < size.dls_cnt; i++) {
        path_join(path, path_join(path, folder[i].dls_name, "/"), name);
        found = KERNEL(SYS_faccessat, AT_FDCWD, path->text, R_OK) == 0 ? path->text : NULL;
    }
    kernel_unmap(folders, size.dls_size);
    return found ?: name;
}

WRAP(dlmopen);
DEFINE_WRAPPER(void *, dlmopen, Lmid_t namespace, const char *name, int flags) {
    struct path path;
    void *caller = __builtin_return_address(0);
    void *handle =
        CALL_REAL(dlmopen)(namespace, name ? find_for_caller(&path, name, caller) : name, flags);
    struct link_map *map = NULL;
    if (handle && namespace != LM_ID_BASE && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
        for (; map; map = map->l_next) // what it needed and was not there yet follows it
            library_welcome((uintptr_t)map->l_ld, true);
    return handle;
}

#endif
