// Says why the kernel will not sample, and what to change. Both return false.
#pragma once

#include "libraw/base/messages.h"

// `error` is the errno of perf_event_open.
bool refuse_events(int error, struct messages *messages);

// `error` is the errno of mapping an event's ring.
bool refuse_rings(int error, struct messages *messages);
