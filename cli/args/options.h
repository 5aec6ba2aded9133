// Every option, defined once for the parser, the help and the completions.
#pragma once

#include "cli/command.h"

enum option_group { GROUP_OWN, GROUP_FILTERS, GROUP_NAMES, OPTION_GROUPS };

// What a shell should offer for a value.
enum value_kind {
    VALUE_OTHER, // one of its choices, if it has any
    VALUE_LIST,  // several of them
    VALUE_FILE,
    VALUE_DIRECTORY,
    VALUE_FUNCTION, // this and the rest come from the dump
    VALUE_SOURCE,
    VALUE_MODULE,
    VALUE_THREAD,
    VALUE_PROCESS,
};

struct choice {
    const char *name, *help; // the name is NULL past the last
};

// A value, and where to complain of it.
struct value {
    const char *text;
    const struct option_spec *option;
    struct messages *messages;
};

struct option_spec {
    const char *name;  // without its dashes
    char letter;       // or 0
    const char *value; // what the help calls it; NULL if the option takes none
    const char *help;
    unsigned commands;
    // Returns false after leaving an error in the request's messages.
    bool (*take)(struct request *request, struct value value);
    enum option_group group;
    enum value_kind kind;
    struct choice (*choice)(size_t index); // or NULL
};

// Ends with one that has no name.
extern const struct option_spec option_specs[];

struct choice column_choice(size_t index);
struct choice format_choice(size_t index);

#define EACH_OPTION(option, command)                                                  \
    for (const struct option_spec *option = option_specs; (option)->name; (option)++) \
        if ((option)->commands & (command)->bit)
