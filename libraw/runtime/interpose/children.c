// Carries the recording into the programs that this one starts, and says which it cannot reach.
//
// All of this may run in a child of vfork or in a signal handler, and so uses neither malloc nor
// the slow path.
#include <unistd.h>

#include "libraw/config/environment.h"
#include "libraw/os/kernel.h"
#include "libraw/os/program_file.h"
#include "libraw/runtime/interpose/child_environment.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/inheritance.h"
#include "libraw/runtime/process/lone_notice.h"

enum { MAX_COMMAND_BYTES = 128 << 10 };

// The memory for starting one child. Its environment follows it.
struct launch {
    struct launch *outer; // a signal handler may start a child meanwhile
    size_t size;
    long pid;
    struct child_environment environment;
    struct path program;
    char command[MAX_COMMAND_BYTES];
};

static THREAD_LOCAL struct launch *innermost;

static struct launch *begin_launch(char *const *environment) {
    if (!inheritance()->dump && !inheritance()->runtime)
        return NULL;
    size_t size = sizeof(struct launch) + child_environment_bytes(environment);
    struct launch *launch = kernel_allocate(size);
    if (!launch)
        return NULL;
    launch->outer = innermost;
    launch->size = size;
    launch->pid = KERNEL(SYS_getpid);
    child_environment_copy(&launch->environment, environment, launch + 1);
    return innermost = launch;
}

static void end_launch(void) {
    struct launch *launch = innermost;
    innermost = launch->outer;
    kernel_unmap(launch, launch->size);
}

static bool find_program(struct path *path, const struct child_program *program) {
    if (program->is_searched)
        return program_find(path, program->name, setting("PATH"));
    struct packer text = packer_over(path->text, sizeof path->text);
    if (program->folder != AT_FDCWD && *program->name != '/') {
        pack_text(&text, "/proc/self/fd/");
        pack_decimal(&text, (uint32_t)program->folder);
        pack_text(&text, *program->name ? "/" : "");
    }
    pack_text(&text, program->name);
    return *packer_text(&text);
}

static void tell_of_loss(struct launch *launch, const char *obstacle) {
    const char *output = child_environment_get(&launch->environment, "FPROF_OUT");
    if (!inheritance()->output || strcmp(output ?: "", inheritance()->output) != 0)
        return; // it is bound for another dump
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, launch->program.text, launch->command, PATH_MAX);
    launch->command[length > 0 ? length : 0] = '\0';
    bool is_descriptor =
        length > 0 && strncmp(launch->program.text, "/proc/", strlen("/proc/")) == 0;
    lone_notice_write(
        &(struct notice_facts){.kind = NOTICE_NOT_RECORDED,
                               .subject = is_descriptor ? launch->command : launch->program.text,
                               .reason = obstacle});
}

static bool is_launcher(const struct path *path) {
    const char *slash = strrchr(path->text, '/');
    return list_find("sudo su doas env sh bash dash", " ", slash ? slash + 1 : path->text,
                     &(size_t){0});
}

// We will not see what this launcher starts, so we go by the first program that its words name.
static bool find_launched(struct launch *launch, char *const *words) {
    for (size_t i = 1; words && words[0] && words[i]; i++) {
        for (const char *at = words[i]; *at; at += *at != '\0') {
            struct packer word = packer_over(launch->command, PATH_MAX);
            for (; !strchr(" \t\n;", *at); at++)
                pack_byte(&word, (uint8_t)*at);
            if (*packer_text(&word) &&
                program_find(&launch->program, launch->command, setting("PATH")) &&
                !is_launcher(&launch->program))
                return true;
        }
    }
    return false;
}

char *const *fprof_internal_child_environment(const struct child_program *program,
                                              char *const *environment) {
    struct launch *launch = program->name ? begin_launch(environment) : NULL;
    if (!launch)
        return environment;
    struct program_verdict verdict = {0};
    if (find_program(&launch->program, program))
        verdict = program_examine(&launch->program, inheritance()->runtime);
    child_environment_complete(&launch->environment, !verdict.rejects_preload);
    if (verdict.loses_calls)
        tell_of_loss(launch, verdict.obstacle);
    else if (verdict.cuts_off_children && is_launcher(&launch->program) &&
             find_launched(launch, program->words) && program_needs_preload(&launch->program))
        tell_of_loss(launch, "libfprof.so.1 could not be preloaded into what started it");
    if (launch->environment.has_changed)
        return launch->environment.entries;
    end_launch();
    return environment;
}

static void pack_quoted(struct packer *text, const char *word) {
    pack_text(text, " '");
    for (; *word; word++) {
        pack_byte(text, (uint8_t)*word);
        pack_text(text, *word == '\'' ? "\\''" : "");
    }
    pack_text(text, "'");
}

// system and popen pass on `environ`, which other threads are reading. So their shell sets the
// variables, and becomes another shell that has the runtime.
const char *fprof_internal_child_command(const char *command) {
    struct launch *launch = command ? begin_launch(environ) : NULL;
    if (!launch)
        return command;
    struct child_environment *environment = &launch->environment;
    path_join(&launch->program, "/bin/sh", "");
    bool preloads = !program_examine(&launch->program, inheritance()->runtime).rejects_preload;
    child_environment_complete(environment, preloads);
    struct packer text = packer_over(launch->command, sizeof launch->command);
    pack_text(&text, "export");
    for (char **entry = environment->entries; *entry; entry++)
        if ((uintptr_t)*entry - (uintptr_t)launch < launch->size)
            pack_quoted(&text, *entry);
    pack_text(&text, "; exec /bin/sh -c --");
    pack_quoted(&text, command);
    pack_text(&text, " sh");
    if (environment->has_changed && *packer_text(&text))
        return launch->command;
    end_launch();
    return command;
}

void fprof_internal_child_started(const void *given, const void *used) {
    if (used != given)
        end_launch();
}

void fprof_internal_child_left(int pid) {
    while (innermost && innermost->pid == pid)
        end_launch();
}
