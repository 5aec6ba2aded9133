#include "cli/browse/browser.h"

#include <limits.h>
#include <wchar.h>

#include "cli/browse/keys.h"
#include "cli/browse/navigation.h"
#include "libfmt/text/text.h"

bool browser_open(struct browser *browser, struct origin origin,
                  const struct selection *selection) {
    *browser = (struct browser){.origin = origin};
    return navigation_start(&browser->pages, &browser->origin, selection);
}

void browser_close(struct browser *browser) {
    history_free(&browser->pages);
    search_free(&browser->search);
    free(browser->typed.items);
    free(browser->message);
}

static void find(struct browser *browser, bool goes_back, struct messages *refusal) {
    struct view *view = ARRAY_LAST(browser->pages).view;
    if (!browser->search.text)
        fail(refusal, "There is no search to repeat; / starts one.");
    else if (!view->kind->find(view, &browser->search, goes_back))
        fail(refusal, "Nothing here matches '%s'.", browser->search.text);
}

// As in vi, an empty search repeats the last one.
static void finish_typing(struct browser *browser, struct messages *refusal) {
    if (browser->typed.count) {
        bytes_append(&browser->typed, "", 1);
        AUTO_FREE char *clean = text_clean((const char *)browser->typed.items);
        search_set(&browser->search, clean, browser->origin.rows);
    }
    browser->is_typing = false;
    find(browser, false, refusal);
}

static void type(struct browser *browser, int key, struct messages *refusal) {
    byte_array *typed = &browser->typed;
    if (key == PRESS_ENTER) {
        finish_typing(browser, refusal);
    } else if (key == PRESS_ESCAPE || (key == PRESS_BACKSPACE && !typed->count)) {
        browser->is_typing = false;
    } else if (key == PRESS_BACKSPACE) {
        // A character ends with its continuation bytes.
        while ((typed->items[--typed->count] & 0xc0) == 0x80) {
        }
    } else if (key == CONTROL('u')) {
        typed->count = 0;
    } else if (key >= ' ' && key < PRESS_UP) {
        char bytes[MB_LEN_MAX];
        size_t size = wcrtomb(bytes, (wchar_t)key, &(mbstate_t){0});
        bytes_append(typed, bytes, size <= sizeof bytes ? size : 0);
    }
}

static void act(struct browser *browser, enum action action, struct messages *refusal) {
    struct view *view = ARRAY_LAST(browser->pages).view;
    if (action == ACTION_QUIT) {
        browser->has_quit = true;
    } else if (action == ACTION_SEARCH) {
        browser->is_typing = true;
        browser->typed.count = 0;
    } else if (action == ACTION_FIND_NEXT || action == ACTION_FIND_PREVIOUS) {
        find(browser, action == ACTION_FIND_PREVIOUS, refusal);
    } else if (action < ACTION_ENTER) {
        view->kind->act(view, action);
    } else {
        navigation_step(&browser->pages, action, refusal);
    }
}

void browser_press(struct browser *browser, int key) {
    if (key == PRESS_NOTHING)
        return;
    struct messages refusal = {0}, *logged = browser->origin.log->messages;
    if (key == PRESS_HANGUP)
        browser->has_quit = true;
    else if (browser->is_typing)
        type(browser, key, &refusal);
    else
        act(browser, key_action(key), &refusal);
    const char *error = logged->error ?: refusal.error;
    free(browser->message);
    browser->message = error ? text_clean(error) : NULL;
    // One step has failed, not the command.
    free(logged->error);
    logged->error = NULL;
    messages_free(&refusal);
}
