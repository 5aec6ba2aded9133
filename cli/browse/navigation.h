// The steps that lead from one page to another.
#pragma once

#include "cli/browse/history.h"

// Reads the threads, and adds the first page. Returns false after leaving an error in the log.
bool navigation_start(history *pages, const struct origin *origin,
                      const struct selection *selection);

// Does nothing for an action that stays on the page. A step that cannot be taken leaves the pages
// as they are, and the reason in `refusal` or, if reading failed, in the log.
void navigation_step(history *pages, enum action action, struct messages *refusal);
