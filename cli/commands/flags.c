// fprof_instrument, in cmake/fprof-instrument.cmake, makes the same choices.
#include <errno.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/flags/compiler.h"
#include "cli/flags/plain_path.h"
#include "cli/record/environment.h"
#include "libfmt/text/text.h"

// -fprofile is -pg without gmon.out. A tail call would put its callee under the wrong caller, and
// merging equal functions would give one the calls of the other.
#define GCC_AFTER_INLINING \
    "-fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls -fno-ipa-icf"
#define GCC_BEFORE_INLINING   \
    "-finstrument-functions " \
    "-finstrument-functions-exclude-file-list=/include/c++/,-gnu/c++/,/lib/gcc/"

enum { FIRST_GCC_WITH_RETURN_HOOKS = 9 };

// The object that defines gcc's hooks is built for fprof's own machine.
static bool has_hooks_after_inlining(const struct compiler *gcc) {
#ifdef __x86_64__
    return gcc->target == TARGET_X86_64 && gcc->gcc_version >= FIRST_GCC_WITH_RETURN_HOOKS;
#else
    (void)gcc;
    return false;
#endif
}

static bool put_gcc_after_inlining(struct messages *messages) {
    AUTO_FREE char *runtime = environment_find_runtime(messages);
    if (!runtime)
        return false;
    AUTO_FREE char *object =
        format_text("%.*slibfprof_hooks.o", (int)(path_name(runtime) - runtime), runtime);
    if (access(object, R_OK) != 0)
        return fail(messages, "cannot read %s: %s; install fprof again", object, strerror(errno));
    AUTO_FREE char *plain = plain_path_to(object, messages);
    // Meson drops the first form when it checks the compiler, and libtool the second when it links
    // a library. The object's symbols are weak, so it does no harm twice.
    if (plain)
        printf(GCC_AFTER_INLINING " -Wl,%s --for-linker=%s\n", plain, plain);
    return plain;
}

static bool put_flags(const struct compiler *compiler, struct messages *messages) {
    if (compiler->target == TARGET_OTHER)
        warn_user(messages, "this compiler builds for a target that fprof cannot record; it needs "
                            "64-bit Linux on x86-64 or AArch64");
    if (compiler->family == COMPILER_GCC && has_hooks_after_inlining(compiler))
        return put_gcc_after_inlining(messages);
    puts(compiler->family == COMPILER_CLANG ? "-finstrument-functions-after-inlining"
         : compiler->family == COMPILER_GCC ? GCC_BEFORE_INLINING
                                            : "-finstrument-functions");
    return true;
}

static bool is_blank(const char *text) {
    return !text || !text[strspn(text, " \t\r\n")];
}

static int run(struct request *request) {
    text_array command = request->operands;
    const char *usual = is_blank(getenv("CC")) ? "cc" : getenv("CC");
    if (!command.count || (command.count == 1 && is_blank(*command.items)))
        command = (text_array){&usual, 1};
    struct compiler compiler;
    if (!compiler_identify(&compiler, command, &request->messages) ||
        !put_flags(&compiler, &request->messages))
        return STATUS_FAILED;
    if (fflush(stdout) == 0)
        return STATUS_OK;
    fail(&request->messages, "cannot write the flags: %s", strerror(errno));
    return STATUS_FAILED;
}

const struct command flags_command = {
    .name = "flags",
    .bit = FOR_FLAGS,
    .operands = "[COMPILER]",
    .summary = "Print the flags with which to compile and link a program",
    .example = "gcc -O2 -g $(fprof flags gcc) app.c -o app",
    .run = run,
};
