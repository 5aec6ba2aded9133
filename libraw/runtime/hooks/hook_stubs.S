// libfprof_hooks.o, which `fprof flags` links into a program built with gcc's hooks after inlining.
//
// Each stub jumps to the runtime if that is loaded, and else returns, so the program needs no fprof
// to run. They are weak, so the object may be named twice, and hidden, so each module has its own
// and glibc's __fentry__ never wins. patch.c knows them by their first instruction.
#include "libraw/runtime/support/assembly.inc"

.macro stub name, hook
    .weak \hook, \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
    endbr64
    cmpq $0, \hook@GOTPCREL(%rip)
    jne 1f
    ret
1:  jmp *\hook@GOTPCREL(%rip)
end_function \name
.endm

stub __fentry__, fprof_internal_fentry
stub __return__, fprof_internal_return

