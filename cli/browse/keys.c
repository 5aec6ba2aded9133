#include "cli/browse/keys.h"

#include <stdio.h>

#include "libfmt/text/text.h"

enum { MOST_KEYS = 3, LABEL_WIDTH = 18 };

static const struct binding {
    enum action action;
    int keys[MOST_KEYS];
    const char *label, *help; // NULL if the line above covers it
} bindings[] = {
    {ACTION_UP, {PRESS_UP, 'k'}, "↑ ↓  k j", "move; PgUp PgDn or ^B ^F by pages; Home End or g G"},
    {ACTION_DOWN, {PRESS_DOWN, 'j'}},
    {ACTION_PAGE_UP, {PRESS_PAGE_UP, CONTROL('b'), CONTROL('u')}},
    {ACTION_PAGE_DOWN, {PRESS_PAGE_DOWN, CONTROL('f'), CONTROL('d')}},
    {ACTION_FIRST, {PRESS_HOME, 'g'}},
    {ACTION_LAST, {PRESS_END, 'G'}},
    {ACTION_LEFT, {PRESS_LEFT, 'h'}, "← →  h l", "fold and unfold; go between callers and callees"},
    {ACTION_RIGHT, {PRESS_RIGHT, 'l'}},
    {ACTION_TOGGLE, {' '}, "Space", "fold or unfold; mark a thread"},
    {ACTION_OPEN_ALL,
     {'+', '*', '='},
     "+ -",
     "unfold or fold all beneath; mark all threads or none"},
    {ACTION_CLOSE_ALL, {'-'}},
    {ACTION_SWITCH, {PRESS_TAB}, "Tab", "the same function in the list or in the tree"},
    {ACTION_ENTER, {PRESS_ENTER}, "Enter", "go into the function, fold, call or thread"},
    {ACTION_BACK, {PRESS_ESCAPE, PRESS_BACKSPACE, 'b'}, "Esc  Backspace  b", "go back one step"},
    {ACTION_NEIGHBORS, {'c'}, "c", "the function's callers and callees"},
    {ACTION_FOCUS, {'f'}, "f", "focus: only its calls and what runs beneath them"},
    {ACTION_SLOWEST, {'s'}, "s", "its slowest calls; Enter shows what happened in one"},
    {ACTION_SOURCE, {'v'}, "v", "its source"},
    {ACTION_SEARCH, {'/'}, "/  n N", "search for a part of a name; next and previous match"},
    {ACTION_FIND_NEXT, {'n'}},
    {ACTION_FIND_PREVIOUS, {'N'}},
    {ACTION_SORT_LEFT, {'<', ','}, "< >  r", "sort by the column to the left or right; reverse"},
    {ACTION_SORT_RIGHT, {'>', '.'}},
    {ACTION_REVERSE, {'r'}},
    {ACTION_THREADS, {'t'}, "t", "choose threads"},
    {ACTION_CLOCK, {'w'}, "w", "wall time or on-CPU time, after record --cpu"},
    {ACTION_DETAILS, {'p'}, "p", "percentiles and true lengths of calls, on or off"},
    {ACTION_NOTES, {'i'}, "i", "warnings, and how the times were measured"},
    {ACTION_HELP, {'?'}, "?", "these keys"},
    {ACTION_QUIT, {'q'}, "q", "quit"},
};

enum action key_action(int key) {
    for (size_t i = 0; key && i < COUNT_OF(bindings); i++)
        for (size_t j = 0; j < MOST_KEYS; j++)
            if (bindings[i].keys[j] == key)
                return bindings[i].action;
    return ACTION_NONE;
}

char *keys_help(void) {
    char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    for (const struct binding *binding = bindings; binding < bindings + COUNT_OF(bindings);
         binding++)
        if (binding->label)
            fprintf(out, "%s%*s %s\n", binding->label,
                    (int)(LABEL_WIDTH - text_width(binding->label)), "", binding->help);
    fclose(out);
    return text;
}
