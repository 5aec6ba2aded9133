// Notices for the dump of `record` from a process that may have no session, and must not start one:
// a shell, a child of vfork, a program with hooks of its own. They share nothing with the slow
// path.
#pragma once

#include "libraw/format/encoder.h"

// Does nothing outside `record`. Takes little of the caller's stack.
void lone_notice_write(const struct notice_facts *notice);
