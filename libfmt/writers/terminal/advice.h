// What to do about a run that is mostly hooks.
#pragma once

#include "libfmt/writers/writers.h"

// Writes nothing unless hooks dominate.
void advice_put(const struct ranking *ranking, const struct screen *screen);
