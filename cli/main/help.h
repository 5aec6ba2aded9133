// The help screens. Each fits 80 columns by 24 lines.
#pragma once

#include "cli/command.h"

void help_put_overview(FILE *out, command_list commands);
void help_put_command(FILE *out, const struct command *command);

// The options that the reports share.
#define SHARED_OPTIONS_TOPIC "options"
void help_put_shared_options(FILE *out);
