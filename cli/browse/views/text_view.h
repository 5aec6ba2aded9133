// Paragraphs to read, such as the keys or the notes, wrapped to the screen.
#pragma once

#include "cli/browse/views/view.h"

extern const struct view_kind help_view_kind, notes_view_kind;

// The kind is one of those two. Takes over the clean text, which has a paragraph on each line.
struct view *text_view_open(const struct view_kind *kind, const struct focus *focus, char *text);
