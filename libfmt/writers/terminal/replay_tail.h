// `replay --tail`: each thread's last calls, and the stack that it ended in.
#pragma once

#include "libfmt/writers/terminal/replay_line.h"

void replay_put_tails(const struct replay *replay);
