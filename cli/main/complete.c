#include "cli/main/complete.h"

#include <wordexp.h>

#include "cli/args/arguments.h"
#include "cli/main/candidates.h"
#include "cli/main/help.h"

// Reads a word as a shell would, but never runs a command. A quote may still be open.
static char *unquoted(const char *typed) {
    static const char *const closers[] = {"", "'", "\""};
    for (size_t i = 0; i < COUNT_OF(closers); i++) {
        AUTO_FREE char *closed = format_text("%s%s", typed, closers[i]);
        wordexp_t fields;
        if (wordexp(closed, &fields, WRDE_NOCMD) == 0) {
            char *word = copy_text(fields.we_wordc ? fields.we_wordv[0] : "");
            wordfree(&fields);
            return word;
        }
    }
    return copy_text(typed);
}

static void complete_command(command_list commands, const char *word, bool is_topic) {
    struct candidates candidates = candidates_start(word, word);
    for (const struct command *const *command = commands; *command; command++)
        candidates_add(&candidates, (*command)->name, (*command)->summary);
    if (is_topic) {
        candidates_add(&candidates, SHARED_OPTIONS_TOPIC, "The options that the reports share");
    } else if (*word == '-') {
        candidates_add(&candidates, "--help", "show the commands");
        candidates_add(&candidates, "--version", "show the version");
    } else {
        candidates_add(&candidates, "help", "Describe a command");
    }
    candidates_put(&candidates, "words");
}

static void complete_option(const struct command *command, const char *word) {
    struct candidates candidates = candidates_start(word, word);
    EACH_OPTION(option, command) {
        AUTO_FREE char *spelling = format_text("--%s", option->name);
        candidates_add(&candidates, spelling, option->help);
    }
    candidates_put(&candidates, "words");
}

// `value` is the end of `word`.
static void complete_value(struct request *request, const struct option_spec *option,
                           const char *word, const char *value) {
    if (option->kind == VALUE_FILE || option->kind == VALUE_DIRECTORY) {
        puts(option->kind == VALUE_FILE ? "files" : "folders");
        return;
    }
    for (const char *at = value; option->kind == VALUE_LIST && *at; at++)
        value = *at == ',' || *at == '+' ? at + 1 : value;
    struct candidates candidates = candidates_start(word, value);
    for (size_t i = 0; option->choice && option->choice(i).name; i++)
        candidates_add(&candidates, option->choice(i).name, option->choice(i).help);
    if (option->kind == VALUE_LIST)
        candidates_add(&candidates, "all", "");
    else if (option->kind != VALUE_OTHER)
        candidates_add_from_dumps(&candidates, request, option->kind);
    candidates_put(&candidates, "words");
}

static void complete_dump(const char *word) {
    struct candidates candidates = candidates_start(word, word);
    candidates_add_dumps(&candidates);
    if (candidates.texts.entries.count)
        candidates_put(&candidates, "dumps");
    else
        puts("files");
}

static struct choice order_choice(size_t index) {
    static const struct choice orders[] = {{"status", "say which processes are recording"},
                                           {"start", "turn recording on"},
                                           {"stop", "turn recording off"},
                                           {"snapshot", "save what is kept"},
                                           {NULL, NULL}};
    return orders[index];
}

// Describes the first operand as if it were an option's value. Returns NULL if it is a dump.
static const struct option_spec *first_operand_spec(const struct command *command) {
    static const struct option_spec order = {.choice = order_choice},
                                    pattern = {.kind = VALUE_FUNCTION};
    return command->bit == FOR_CTL ? &order : command->bit == FOR_SLOWEST ? &pattern : NULL;
}

// Goes through the words as the parser does, but past any mistake, and past the cursor too: the
// dump that has the names may follow it.
static void complete_argument(struct request *request, const text_array *words, size_t cursor) {
    const struct option_spec *awaiting = NULL, *at_cursor = NULL;
    const char *word = words->items[cursor], *value_at_cursor = NULL;
    const struct option_spec *first_operand = first_operand_spec(request->command);
    bool has_options = true, is_option_at_cursor = false;
    for (size_t i = 1; i < words->count; i++) {
        const char *value = words->items[i];
        const struct option_spec *option = awaiting;
        bool is_option = has_options && !awaiting && value[0] == '-' && (value[1] || i == cursor);
        if (is_option) {
            has_options = i == cursor || strcmp(value, "--") != 0;
            option = option_in_word(request->command, value, &value);
        } else if (!awaiting && request->command->bit & FOR_PROGRAMS && i <= cursor) {
            printf("command\n%zu\n", i + 1);
            return;
        }
        awaiting = option && option->value && !value ? option : NULL;
        if (i == cursor) {
            at_cursor = option;
            value_at_cursor = value;
            is_option_at_cursor = is_option;
        } else if (option && value && option->kind == VALUE_DIRECTORY) {
            option->take(request, (struct value){value, option, &request->messages});
        } else if (!option && !is_option && !(request->command->bit & FOR_PROGRAMS)) {
            if (first_operand && i < cursor)
                first_operand = NULL;
            else
                ARRAY_PUSH(request->operands, value);
        }
    }
    if (at_cursor && value_at_cursor)
        complete_value(request, at_cursor, word, value_at_cursor);
    else if (is_option_at_cursor)
        complete_option(request->command, word);
    else if (first_operand)
        complete_value(request, first_operand, word, word);
    else
        complete_dump(word);
}

int complete(command_list commands, char *const *words) {
    struct intern_table texts = {0};
    text_array plain = {0};
    size_t cursor = words[0] ? strtoul(words[0], NULL, 10) - 1 : 0;
    for (size_t i = 1; words[0] && words[i]; i++) {
        // A word such as ~/run is left to the shell, which completes it without spelling it out.
        bool is_left = i == cursor + 1 && strspn(words[i], "~$");
        AUTO_FREE char *word = is_left ? copy_text(words[i]) : unquoted(words[i]);
        ARRAY_PUSH(plain, intern_text(&texts, word));
    }
    bool is_valid = cursor < plain.count;
    if (is_valid && (cursor == 0 || (cursor == 1 && strcmp(plain.items[0], "help") == 0))) {
        complete_command(commands, plain.items[cursor], cursor == 1);
    } else if (is_valid && command_named(commands, plain.items[0])) {
        struct request request = {.command = command_named(commands, plain.items[0])};
        complete_argument(&request, &plain, cursor);
        request_free(&request);
    }
    free(plain.items);
    intern_table_free(&texts);
    return is_valid ? STATUS_OK : STATUS_USAGE;
}
