#include <locale.h>
#include <unistd.h>

#include "cli/args/arguments.h"
#include "cli/args/values.h"
#include "cli/io/console.h"
#include "cli/io/output_file.h"
#include "cli/main/complete.h"
#include "cli/main/help.h"
#include "libfmt/text/suggest.h"

static command_list commands = {
    &flags_command,  &record_command,  &ctl_command,    &top_command,       &tree_command,
    &browse_command, &slowest_command, &stacks_command, &replay_command,    &diff_command,
    &info_command,   &convert_command, &view_command,   &symbolize_command, NULL,
};

static struct choice command_choice(size_t index) {
    return (struct choice){commands[index] ? commands[index]->name : NULL, ""};
}

static int refuse_command(const char *word) {
    if (strchr(word, '/') && access(word, X_OK) == 0) {
        console_say("'%s' is not a command; to profile it: fprof record -- %s", word, word);
        return STATUS_USAGE;
    }
    struct suggestions near = {.wanted = word};
    for (const struct command *const *command = commands; *command; command++)
        suggestions_consider(&near, (*command)->name);
    AUTO_FREE char *names = choices_text(command_choice), *hint = suggestions_text(&near);
    console_say("'%s' is not a command: use %s%s", word, names, hint);
    return STATUS_USAGE;
}

// Whether the word is the name, with or without dashes, or the letter with one.
static bool asks_for(const char *word, const char *name, const char *letter) {
    return strcmp(word + strspn(word, "-"), name) == 0 || strcmp(word, letter) == 0;
}

static int show_help(const char *topic) {
    if (!topic || asks_for(topic, "help", "-h"))
        help_put_overview(stdout, commands);
    else if (command_named(commands, topic))
        help_put_command(stdout, command_named(commands, topic));
    else if (strcmp(topic, SHARED_OPTIONS_TOPIC) == 0)
        help_put_shared_options(stdout);
    else
        return refuse_command(topic);
    return STATUS_OK;
}

static int run_command(const struct command *command, char *const *words) {
    struct request request;
    int status = !request_parse(&request, commands, command, words) ? STATUS_USAGE
                 : request.wants_help                               ? show_help(command->name)
                                                                    : command->run(&request);
    fflush(stdout);
    console_say_all(&request.messages);
    request_free(&request);
    return status;
}

static void exit_for_lack_of_memory(void) {
    temporary_remove();
    fputs("fprof: out of memory\n", stderr);
    _exit(STATUS_FAILED);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    on_out_of_memory = exit_for_lack_of_memory;
    const char *first = argc > 1 ? argv[1] : "help";
    if (asks_for(first, "help", "-h"))
        return show_help(argc > 2 ? argv[2] : NULL);
    if (strcmp(first, COMPLETE_COMMAND) == 0)
        return complete(commands, argv + 2);
    if (asks_for(first, "version", "-V")) {
        printf("fprof " FPROF_VERSION " (dump format %d)\n", FORMAT_VERSION);
        return STATUS_OK;
    }
    return command_named(commands, first) ? run_command(command_named(commands, first), argv + 2)
                                          : refuse_command(first);
}
