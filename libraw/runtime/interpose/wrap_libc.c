#include "libraw/runtime/hooks/fast_path.h"
#include "libraw/runtime/interpose/wrappers.h"

// setjmp saves its caller's frame, so the wrapper must be gone by then.
#define WRAP_SETJMP(name)                                                            \
    WRAP(name);                                                                      \
    __attribute__((used)) static void *before_##name(struct __jmp_buf_tag *buffer) { \
        fprof_internal_note_depth(note_in(buffer));                                  \
        return REAL(name);                                                           \
    }                                                                                \
    ASM_FUNCTION("__wrap_" #name, ASM_BEFORE_THEN_JUMP("before_" #name))

WRAP_SETJMP(setjmp);
WRAP_SETJMP(_setjmp);
WRAP_SETJMP(__sigsetjmp);

#define WRAP_LONGJMP(name)                                                  \
    WRAP(name);                                                             \
    EXPORT void __wrap_##name(struct __jmp_buf_tag *buffer, int value);     \
    void __wrap_##name(struct __jmp_buf_tag *buffer, int value) {           \
        fprof_internal_jump(*note_in(buffer));                              \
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

WRAP(vfork);

__attribute__((used)) static void *before_vfork(void *return_address) {
    vforked.return_address = return_address;
    fprof_internal_note_depth(&vforked.note);
    return REAL(vfork);
}

__attribute__((used)) static void *after_vfork(int pid) {
    if (pid > 0)
        fprof_internal_jump(vforked.note);
    else if (pid == 0)
        fprof_internal_vforked();
    return vforked.return_address;
}

ASM_FUNCTION("__wrap_vfork", ASM_AROUND("before_vfork", "after_vfork"));

// dlopen is not wrapped: glibc would take the wrapper for its caller, and lose RUNPATH.
WRAP(dlclose);
EXPORT int __wrap_dlclose(void *handle);
int __wrap_dlclose(void *handle) {
    return fprof_internal_dlclose((int (*)(void *))REAL(dlclose), handle);
}

#define WRAP_EXIT(name)                      \
    WRAP(name);                              \
    EXPORT void __wrap_##name(int status);   \
    void __wrap_##name(int status) {         \
        fprof_internal_exit(status);         \
        ((void (*)(int))REAL(name))(status); \
    }

WRAP_EXIT(_exit)
WRAP_EXIT(_Exit)
