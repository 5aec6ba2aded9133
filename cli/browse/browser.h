// The state of `fprof browse`, which keys change. It knows nothing of terminals.
#pragma once

#include "cli/browse/history.h"

// Must not move.
struct browser {
    struct origin origin;
    history pages; // never empty
    struct search search;
    bool is_typing;
    byte_array typed; // the search text so far, with no NUL
    char *message;    // clean text that answers the last key, or NULL
    bool has_quit;
};

// Starts with the selection's threads. Returns false after leaving an error in the log; close the
// browser either way.
bool browser_open(struct browser *browser, struct origin origin, const struct selection *selection);
void browser_close(struct browser *browser);

// Takes a key of keys.h.
void browser_press(struct browser *browser, int key);
