// What the scripts in completions/ ask, so that they need know no command or option.
//
//     fprof __complete POSITION WORD...
//
// The words are those after "fprof", as typed, with their quotes. POSITION counts from 1 and tells
// which is being completed. The answer's first line is one of:
//
//     files, folders   The shell completes these itself.
//     command          The next line is the position at which the traced command starts.
//     words, dumps     The next two lines are the word without its quotes, in two parts: a lead
//                      such as "--columns=self,", and the stem that follows it. Each further line
//                      is a candidate that starts with the stem, then a tab and a description.
#pragma once

#include "cli/command.h"

#define COMPLETE_COMMAND "__complete"

// `words` starts with the position and ends with NULL. Returns the exit status.
int complete(command_list commands, char *const *words);
