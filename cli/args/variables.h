// The settings of `record` come from its options and from the runtime's variables.
#pragma once

#include "cli/command.h"

// Puts each option that was given into its variable, for the program to inherit, and then reads all
// variables into `options->settings`. A bad one is reported and unset here, so that not every
// process of the run complains of it. FPROF_OUT is only read.
void variables_merge(struct record_options *options);
