// What to do about a run that is mostly hooks.
#pragma once

#include "libfmt/writers/writers.h"

// Writes nothing unless hooks dominate.
void advice_put(const struct ranking *ranking, const struct screen *screen);

// Names the option that leaves waiting out, if that is most of the time.
void advice_put_on_waiting(const struct ranking *ranking, const struct screen *screen);
