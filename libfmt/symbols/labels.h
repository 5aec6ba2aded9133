// Gives rows that share a name the least that tells them apart.
#pragma once

#include "libfmt/symbols/rows.h"

void labels_tell_apart(struct rows *rows, const struct dump *dump, struct symbols *symbols,
                       enum name_style style);
