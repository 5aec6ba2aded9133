// The wrappers of libc's jumps, of vfork, of dlclose and of the exits that run no handlers.
#include "libraw/runtime/interpose/jumps.h"
#include "libraw/runtime/interpose/wrappers.h"

#define WRAP_SETJMP(name)                                          \
    WRAP_IN_ASSEMBLY(name, void *, struct __jmp_buf_tag *buffer) { \
        fprof_internal_note_depth(note_in(buffer));                \
        return REAL(name);                                         \
    }

WRAP_SETJMP(setjmp)
WRAP_SETJMP(_setjmp)
WRAP_SETJMP(__sigsetjmp)

#define WRAP_LONGJMP(name)                                                  \
    WRAP(name);                                                             \
    EXPORT void __wrap_##name(struct __jmp_buf_tag *buffer, int value);     \
    void __wrap_##name(struct __jmp_buf_tag *buffer, int value) {           \
        fprof_internal_longjmp(buffer);                                     \
        ((void (*)(struct __jmp_buf_tag *, int))REAL(name))(buffer, value); \
    }

WRAP_LONGJMP(longjmp)
WRAP_LONGJMP(_longjmp)
WRAP_LONGJMP(siglongjmp)
WRAP_LONGJMP(__longjmp_chk)

// The child of vfork runs on the parent's stack and records into its ring, then never returns.
static THREAD_LOCAL struct {
    void *return_address;
    uint32_t note;
} vforked;

WRAP_IN_ASSEMBLY(vfork, void *, void *return_address) {
    vforked.return_address = return_address;
    fprof_internal_note_depth(&vforked.note);
    return REAL(vfork);
}

HIDDEN void *fprof_internal_after_vfork(int pid);
void *fprof_internal_after_vfork(int pid) {
    if (pid > 0) {
        fprof_internal_jump(vforked.note);
        fprof_internal_child_left(pid);
    } else if (pid == 0) {
        fprof_internal_vforked();
    }
    return vforked.return_address;
}

// dlopen is not wrapped: glibc would take the wrapper for its caller, and lose RUNPATH.
WRAP(dlclose);
EXPORT int __wrap_dlclose(void *handle);
int __wrap_dlclose(void *handle) {
    return fprof_internal_dlclose((int (*)(void *))REAL(dlclose), handle);
}

WRAP_IN_ASSEMBLY(_exit, void *, int status) {
    fprof_internal_exit(status);
    return REAL(_exit);
}

WRAP(_Exit);
EXPORT void __wrap__Exit(int status);
void __wrap__Exit(int status) {
    fprof_internal_exit(status);
    ((void (*)(int))REAL(_Exit))(status);
}
