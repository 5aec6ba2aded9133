// Draws the browser: the summary and the page's title, its view, a status line and the main keys.
#pragma once

#include "cli/browse/browser.h"

// Scrolls the view as the canvas's size requires.
void browser_draw(struct browser *browser, struct canvas *canvas);
