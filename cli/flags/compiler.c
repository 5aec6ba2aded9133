#include "cli/flags/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

// Returns what the command prints on both streams, for the caller to free, or NULL after an error.
static char *output_of(const char *const *words, struct messages *messages) {
    int ends[2], status = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        fail(messages, "cannot run %s: %s", *words, strerror(errno));
        return NULL;
    }
    signal(SIGCHLD, SIG_DFL); // if it came to us ignored, there would be no status to wait for
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid;
    int error = posix_spawnp(&pid, *words, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *in = checked(fdopen(ends[0], "r"));
    char *text = NULL;
    bool has_text = getdelim(&text, &(size_t){0}, '\0', in) > 0;
    fclose(in);
    if (error)
        fail(messages, "cannot run %s: %s; name a compiler, as in fprof flags gcc", *words,
             strerror(error));
    else if (waitpid(pid, &status, 0) != pid || status || !has_text)
        fail(messages, "%s does not list its macros (-dM -E) as gcc and clang do%s%.*s", *words,
             has_text ? ": " : "", has_text ? (int)strcspn(text, "\n") : 0, has_text ? text : "");
    else
        return text;
    free(text);
    return NULL;
}

// The macro's value, or NULL.
static const char *macro(const char *definitions, const char *name) {
    AUTO_FREE char *start = format_text("#define %s ", name);
    const char *found = strstr(definitions, start);
    return found ? found + strlen(start) : NULL;
}

static struct compiler described_by(const char *macros) {
    struct compiler compiler = {COMPILER_OTHER, TARGET_OTHER};
    // Other compilers claim to be gcc, so that its headers will serve them.
    bool is_other = macro(macros, "__INTEL_COMPILER") || macro(macros, "__NVCOMPILER") ||
                    macro(macros, "__PGI") || !macro(macros, "__GNUC__");
    if (macro(macros, "__clang__"))
        compiler.family = COMPILER_CLANG;
    else if (!is_other)
        compiler.family = COMPILER_GCC;
    compiler.gcc_version = strtol(macro(macros, "__GNUC__") ?: "0", NULL, 10);
    if (macro(macros, "__linux__") && macro(macros, "__LP64__"))
        compiler.target = macro(macros, "__x86_64__")    ? TARGET_X86_64
                          : macro(macros, "__aarch64__") ? TARGET_AARCH64
                                                         : TARGET_OTHER;
    return compiler;
}

static bool ask(struct compiler *compiler, const char *const *command, size_t count,
                struct messages *messages) {
    static const char *const question[] = {"-dM", "-E", "-x", "c", "/dev/null", NULL};
    AUTO_FREE const char **words = allocate_zeroed(count + COUNT_OF(question), sizeof *words);
    memcpy(mempcpy(words, command, count * sizeof *words), question, sizeof question);
    AUTO_FREE char *macros = output_of(words, messages);
    if (!macros)
        return false;
    *compiler = described_by(macros);
    return macro(macros, "__STDC__") || macro(macros, "__GNUC__") ||
           fail(messages, "%s is not a compiler: it has no predefined macros", *words);
}

bool compiler_identify(struct compiler *compiler, text_array command, struct messages *messages) {
    if (command.count > 1 || (strchr(*command.items, '/') && access(*command.items, F_OK) == 0))
        return ask(compiler, command.items, command.count, messages);
    // As make would with $(CC), but nothing in it is run.
    wordexp_t words;
    if (wordexp(*command.items, &words, WRDE_NOCMD) != 0)
        return fail(messages, "cannot split '%s' into a compiler and its options", *command.items);
    bool is_known = words.we_wordc ? ask(compiler, (const char *const *)words.we_wordv,
                                         words.we_wordc, messages)
                                   : fail(messages, "'%s' names no compiler", *command.items);
    wordfree(&words);
    return is_known;
}
