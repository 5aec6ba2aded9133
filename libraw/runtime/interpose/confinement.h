// Halts the runtime when the program is about to make it impossible to record without harm.
#pragma once

// For what the process has inherited: seccomp filters, a forbidden counter, or another libc.
void confinement_check_at_load(void);
