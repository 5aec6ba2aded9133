// What every .S file starts with.

// Without this note, the program's stack would become executable.
    .section .note.GNU-stack, "", %progbits
    .text

.macro begin_function name
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

// Ends __wrap_NAME, and in the shared library gives it the name of the function that it wraps.
.macro end_wrapper name
    end_function __wrap_\name
#ifndef FPROF_STATIC
    .globl \name
    .set \name, __wrap_\name
#endif
.endm
