#include "cli/arguments.h"

#include "libfmt/text/suggest.h"

enum { DEFAULT_LINES = 20, DEFAULT_BUDGET = 80000000 };

const struct option_spec *option_in_word(const struct command *command, const char *word,
                                         const char **attached) {
    size_t length = strcspn(word, "=");
    EACH_OPTION(option, command) {
        if (word[1] == '-' && length == 2 + strlen(option->name) &&
            strncmp(word + 2, option->name, length - 2) == 0) {
            *attached = word[length] ? word + length + 1 : NULL;
            return option;
        }
        if (option->letter && word[1] == option->letter) {
            *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return option;
        }
    }
    return NULL;
}

static bool refuse_option(struct request *request, const char *word) {
    AUTO_FREE char *name = checked(strndup(word, strcspn(word, "=")));
    struct suggestions near = {.wanted = name};
    struct intern_table spellings = {0};
    EACH_OPTION(option, request->command) {
        AUTO_FREE char *spelling = format_text("--%s", option->name);
        suggestions_consider(&near, intern_text(&spellings, spelling));
    }
    AUTO_FREE char *hint = suggestions_text(&near);
    intern_table_free(&spellings);
    const char *command = request->command->name;
    return *hint ? fail(&request->messages, "%s has no option %s%s", command, name, hint)
                 : fail(&request->messages, "%s has no option %s; see fprof %s --help", command,
                        name, command);
}

// Moves `*word` past a value that is a word of its own.
static bool take_option(struct request *request, char *const **word) {
    const char *value;
    const struct option_spec *option = option_in_word(request->command, **word, &value);
    if (!option)
        return refuse_option(request, **word);
    if (value && !option->value)
        return fail(&request->messages, "--%s takes no value", option->name);
    if (option->value && !value && !(value = *++*word))
        return fail(&request->messages, "%s needs a value: %s", (*word)[-1], option->value);
    return option->take(request, (struct value){value, option, &request->messages});
}

bool request_parse(struct request *request, const struct command *command, char *const *words) {
    *request = (struct request){
        .command = command,
        .output = {.max_lines = DEFAULT_LINES, .budget = DEFAULT_BUDGET, .outline.min_percent = -1},
    };
    bool has_options = true;
    for (char *const *word = words; *word && !request->wants_help; word++) {
        if (has_options && strcmp(*word, "--") == 0) {
            has_options = false;
        } else if (has_options && (*word)[0] == '-' && (*word)[1]) {
            if (!take_option(request, &word))
                return false;
        } else {
            ARRAY_PUSH(request->operands, *word);
            has_options &= command != &record_command; // the rest is the program's
        }
    }
    return true;
}

void request_free(struct request *request) {
    struct filter_options *filter = &request->report.filter;
    free(filter->focus.items);
    free(filter->exclude.items);
    free(filter->hide.items);
    free(filter->hide_files.items);
    free(filter->hide_modules.items);
    free(filter->threads.items);
    free(filter->pids.items);
    free(request->report.symbols.paths.debug_dirs.items);
    free(request->report.symbols.source_maps.items);
    free(request->output.gates.items);
    free(request->operands.items);
    messages_free(&request->messages);
}
