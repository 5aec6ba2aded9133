// The figures and notes of `top`, for whatever else shows a ranking and must agree with it.
#pragma once

#include "libfmt/text/units.h"
#include "libfmt/writers/writers.h"

// A number with its mark; "?" if the clock cannot tell it, and "-" if there is none.
struct short_text top_number_text(const struct ranking *ranking, const struct ranked_line *line,
                                  enum column column);

// How the times were measured, and what was subtracted from them.
void top_put_time_notes(const struct ranking *ranking, const struct screen *screen);

// Writes nothing unless a run was killed by a signal.
void top_put_deaths(const struct dump *dump, const struct screen *screen);
