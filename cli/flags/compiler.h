// What a compiler is and what it builds for, as its predefined macros say. Its name would not tell:
// cc, mpicc and "ccache gcc" may be anything, and an option can change the target.
#pragma once

#include "libraw/base/messages.h"

enum compiler_family { COMPILER_GCC, COMPILER_CLANG, COMPILER_OTHER };
enum compiler_target { TARGET_X86_64, TARGET_AARCH64, TARGET_OTHER }; // the first two with Linux

struct compiler {
    enum compiler_family family;
    enum compiler_target target;
    long gcc_version; // the major one
};

// `command` is the compiler with any launcher and options: as words, or as one that holds them all.
bool compiler_identify(struct compiler *compiler, text_array command, struct messages *messages);
