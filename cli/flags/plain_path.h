// A path that can stand in CFLAGS.
//
// make hands the flags to a shell, which removes quotes, but $(fprof flags) is only split at
// spaces, and -Wl splits at commas. No quoting serves all three, so the path must need none.
#pragma once

#include "libraw/base/messages.h"

// Returns the absolute path itself if it is plain, or else that of a link to it in the user's
// cache. The caller frees it. NULL after an error.
char *plain_path_to(const char *path, struct messages *messages);
