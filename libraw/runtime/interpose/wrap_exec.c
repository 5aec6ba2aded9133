// The wrappers of all that starts a program. libc's own forms reach one another directly, so each
// needs a wrapper.
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/interpose/wrappers.h"

#define AT_PATH(path) (&(struct child_program){AT_FDCWD, path, false, words})
#define IN_SEARCH_PATH(name) (&(struct child_program){AT_FDCWD, name, true, words})

// Evaluates `call`, in which `used` is the environment to pass on.
#define WITH_ENVIRONMENT(program, given, call)                                   \
    ({                                                                           \
        char *const *original = given;                                           \
        char *const *used = fprof_internal_child_environment(program, original); \
        int result = call;                                                       \
        fprof_internal_child_started(original, used);                            \
        result;                                                                  \
    })

WRAP(execve);
DEFINE_WRAPPER(int, execve, const char *path, char *const *words, char *const *given) {
    return WITH_ENVIRONMENT(AT_PATH(path), given, CALL_REAL(execve)(path, words, used));
}

WRAP(execvpe);
DEFINE_WRAPPER(int, execvpe, const char *name, char *const *words, char *const *given) {
    return WITH_ENVIRONMENT(IN_SEARCH_PATH(name), given, CALL_REAL(execvpe)(name, words, used));
}

WRAP(execv);
DEFINE_WRAPPER(int, execv, const char *path, char *const *words) {
    return WITH_ENVIRONMENT(AT_PATH(path), environ,
                            used == original ? CALL_REAL(execv)(path, words)
                                             : CALL_REAL(execve)(path, words, used));
}

WRAP(execvp);
DEFINE_WRAPPER(int, execvp, const char *name, char *const *words) {
    return WITH_ENVIRONMENT(IN_SEARCH_PATH(name), environ,
                            used == original ? CALL_REAL(execvp)(name, words)
                                             : CALL_REAL(execvpe)(name, words, used));
}

WRAP(fexecve);
DEFINE_WRAPPER(int, fexecve, int fd, char *const *words, char *const *given) {
    struct child_program program = {fd, "", false, words};
    return WITH_ENVIRONMENT(&program, given, CALL_REAL(fexecve)(fd, words, used));
}

// glibc has had it only since 2.34.
WRAP_WITHOUT_REAL(execveat);
DEFINE_WRAPPER(int, execveat, int folder, const char *name, char *const *words, char *const *given,
               int flags) {
    struct child_program program = {folder, name, false, words};
    errno = -WITH_ENVIRONMENT(
        &program, given,
        (int)kernel_call_directly(
            SYS_execveat, (const long[6]){folder, (long)name, (long)words, (long)used, flags}));
    return -1;
}

enum list_form { LIST_PLAIN, LIST_SEARCHED, LIST_WITH_ENVIRONMENT };

static int exec_list(enum list_form form, const char *file, const char *first, va_list rest) {
    va_list again;
    va_copy(again, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(again, const char *))
        count++;
    va_end(again);
    char **words = __builtin_alloca(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i ? va_arg(rest, char *) : (char *)first;
    if (form == LIST_WITH_ENVIRONMENT)
        return __wrap_execve(file, words, va_arg(rest, char *const *));
    return form == LIST_SEARCHED ? __wrap_execvp(file, words) : __wrap_execv(file, words);
}

#define WRAP_LIST(name, form)                                             \
    WRAP_WITHOUT_REAL(name);                                              \
    DEFINE_WRAPPER(int, name, const char *file, const char *first, ...) { \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(form, file, first, rest);                  \
        va_end(rest);                                                     \
        return result;                                                    \
    }

WRAP_LIST(execl, LIST_PLAIN)
WRAP_LIST(execlp, LIST_SEARCHED)
WRAP_LIST(execle, LIST_WITH_ENVIRONMENT)

#define WRAP_SPAWN(name, program)                                                                  \
    WRAP(name);                                                                                    \
    DEFINE_WRAPPER(int, name, pid_t *pid, const char *file,                                        \
                   const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes, \
                   char *const *words, char *const *given) {                                       \
        return WITH_ENVIRONMENT(program(file), given,                                              \
                                CALL_REAL(name)(pid, file, actions, attributes, words, used));     \
    }

WRAP_SPAWN(posix_spawn, AT_PATH)
WRAP_SPAWN(posix_spawnp, IN_SEARCH_PATH)

WRAP(system);
DEFINE_WRAPPER(int, system, const char *command) {
    const char *used = fprof_internal_child_command(command);
    int status = CALL_REAL(system)(used);
    fprof_internal_child_started(command, used);
    return status;
}

WRAP(popen);
DEFINE_WRAPPER(FILE *, popen, const char *command, const char *mode) {
    const char *used = fprof_internal_child_command(command);
    FILE *stream = CALL_REAL(popen)(used, mode);
    fprof_internal_child_started(command, used);
    return stream;
}
