// The keys: what each does, and how the help describes it.
#pragma once

#include "cli/browse/views/view.h"

// A key is a Unicode character, or one of these.
enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_NOTHING, // the screen is to be drawn again
    PRESS_HANGUP,  // no more keys can come
};

#define CONTROL(letter) ((letter) - 'a' + 1)

enum action key_action(int key);

// The caller frees it.
char *keys_help(void);
