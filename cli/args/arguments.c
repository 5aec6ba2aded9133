#include "cli/args/arguments.h"

#include "libfmt/text/suggest.h"
#include "libfmt/text/text.h"

enum { DEFAULT_LINES = 20, DEFAULT_BUDGET = 80000000, DEFAULT_MAX_SNAPSHOTS = 10 };

const struct command *command_named(command_list commands, const char *name) {
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

// One dash does as well as two, or "-output" would write to a file named "utput".
static const struct option_spec *long_option(const struct command *command, const char *word) {
    const char *name = word + 1 + (word[1] == '-');
    size_t length = strcspn(name, "=");
    EACH_OPTION(option, command)
        if (length == strlen(option->name) && strncmp(name, option->name, length) == 0)
            return option;
    return NULL;
}

const struct option_spec *option_in_word(const struct command *command, const char *word,
                                         const char **attached) {
    const struct option_spec *named = long_option(command, word);
    *attached = named && strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    EACH_OPTION(option, command) {
        if (!named && option->letter && word[1] == option->letter) {
            *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return option;
        }
    }
    return named;
}

// "; it is for tree", "; did you mean --sort?" or "". The caller frees it.
static char *hint_for_option(command_list commands, const struct command *command,
                             const char *name) {
    char *owners = NULL;
    for (const struct command *const *other = commands; *other; other++) {
        if (long_option(*other, name)) {
            AUTO_FREE char *before = owners;
            owners =
                format_text("%s%s %s", before ?: "; it is for", before ? "," : "", (*other)->name);
        }
    }
    if (owners)
        return owners;
    struct suggestions near = {.wanted = name + strspn(name, "-")};
    struct intern_table spellings = {0};
    EACH_OPTION(option, command) {
        AUTO_FREE char *spelling = format_text("--%s", option->name);
        suggestions_consider(&near, intern_text(&spellings, spelling));
    }
    char *hint = suggestions_text(&near);
    intern_table_free(&spellings);
    return hint;
}

static bool refuse_option(struct request *request, command_list commands, const char *word) {
    AUTO_FREE char *name = checked(strndup(word, strcspn(word, "=")));
    AUTO_FREE char *hint = hint_for_option(commands, request->command, name);
    const char *command = request->command->name;
    return *hint ? fail(&request->messages, "%s has no option %s%s", command, name, hint)
                 : fail(&request->messages, "%s has no option %s; see fprof %s --help", command,
                        name, command);
}

// Whoever types "-o -- ./app" or "--focus --callers" has left the value out.
static bool can_be_value(const struct command *command, const char *word) {
    return word && (!starts_with(word, "--") || (word[2] && !long_option(command, word)));
}

// Moves `*word` past a value that is a word of its own.
static bool take_option(struct request *request, command_list commands, char *const **word) {
    const char *value;
    const struct option_spec *option = option_in_word(request->command, **word, &value);
    if (!option)
        return refuse_option(request, commands, **word);
    if (value && !option->value)
        return fail(&request->messages, "--%s takes no value", option->name);
    if (option->value && !value && !can_be_value(request->command, value = *++*word))
        return fail(&request->messages, "%s needs a value: %s", (*word)[-1], option->value);
    return option->take(request, (struct value){value, option, &request->messages});
}

bool request_parse(struct request *request, command_list commands, const struct command *command,
                   char *const *words) {
    *request = (struct request){
        .command = command,
        .record.max_snapshots = DEFAULT_MAX_SNAPSHOTS,
        .output = {.max_lines = DEFAULT_LINES, .budget = DEFAULT_BUDGET, .outline.min_percent = -1},
    };
    bool has_options = true;
    for (char *const *word = words; *word && !request->wants_help; word++) {
        if (has_options && strcmp(*word, "--") == 0) {
            has_options = false;
        } else if (has_options && (*word)[0] == '-' && (*word)[1]) {
            if (!take_option(request, commands, &word))
                return false;
        } else {
            ARRAY_PUSH(request->operands, *word);
            has_options &= !(command->bit & FOR_PROGRAMS);
        }
    }
    return true;
}

void request_free(struct request *request) {
    struct filter_options *filter = &request->report.filter;
    free(filter->focus.items);
    free(filter->exclude.items);
    free(filter->drop.items);
    free(filter->hide.items);
    free(filter->hide_files.items);
    free(filter->hide_modules.items);
    free(filter->threads.items);
    free(filter->pids.items);
    free(request->report.symbols.paths.debug_dirs.items);
    free(request->report.symbols.source_maps.items);
    ARRAY_EACH(gate, request->output.gates)
        free(gate->pattern);
    free(request->output.gates.items);
    free(request->record.skip.items);
    free(request->record.keep.items);
    ARRAY_EACH(rule, request->record.snapshot_rules)
        free(rule->pattern);
    free(request->record.snapshot_rules.items);
    free(request->operands.items);
    messages_free(&request->messages);
}
