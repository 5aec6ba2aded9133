// The terminal, through curses: it shows a canvas, and gives keys.
#pragma once

#include "cli/browse/views/canvas.h"
#include "libraw/base/messages.h"

// Finds the terminal, but leaves it as it is. Fails if there is none that can show a page.
bool terminal_find(struct messages *messages);

// Takes over the screen of the terminal that was found, until terminal_stop.
bool terminal_start(struct messages *messages);
void terminal_stop(void);

// An empty canvas of the screen's size.
struct canvas terminal_canvas(void);
void terminal_show(const struct canvas *canvas);

// For a read_log, while the screen is taken over.
void terminal_show_progress(uint64_t done, uint64_t total);

// Waits for a key of keys.h.
int terminal_read_key(void);
