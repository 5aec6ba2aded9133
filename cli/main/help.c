#include "cli/main/help.h"

#include "cli/args/values.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { WIDTH = 80, OPTION_WIDTH = 24, HEADING_WIDTH = 9 };

static const char *const group_headings[OPTION_GROUPS] = {"Options:", "Filters:", "Names:"};

void help_put_overview(FILE *out, command_list commands) {
    fputs("fprof: a profiler that counts and times every function call\n"
          "Usage: fprof COMMAND [OPTION...]\n\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExample:\n"
          "  gcc -O2 -g $(fprof flags gcc) app.c -o app\n"
          "  fprof record --max-overhead 5% -- ./app\n"
          "  fprof top\n"
          "More: fprof COMMAND --help, fprof --version, man fprof\n",
          out);
}

static void put_option(FILE *out, const struct option_spec *option) {
    struct short_text letter = format_short("-%c, ", option->letter);
    struct short_text usage = format_short("%s--%s %s", option->letter ? letter.text : "",
                                           option->name, option->value ?: "");
    fprintf(out, "  %-*s", OPTION_WIDTH, usage.text);
    text_put_wrapped(out, option->help, WIDTH, OPTION_WIDTH + 2);
}

static void put_paragraph(FILE *out, const char *heading, const char *text) {
    fprintf(out, "%-*s", HEADING_WIDTH, heading);
    text_put_wrapped(out, text, WIDTH, HEADING_WIDTH);
}

// Only the names, or the help would not fit a screen.
static void put_group(FILE *out, const struct command *command, enum option_group group) {
    AUTO_FREE char *names = copy_text("");
    EACH_OPTION(option, command) {
        if (option->group == group) {
            AUTO_FREE char *before = names;
            names = format_text("%s--%s ", before, option->name);
        }
    }
    AUTO_FREE char *text = format_text("%s(fprof help " SHARED_OPTIONS_TOPIC ")", names);
    if (*names)
        put_paragraph(out, group_headings[group], group == GROUP_NAMES ? text : names);
}

void help_put_command(FILE *out, const struct command *command) {
    fprintf(out, "Usage: fprof %s [OPTION...] %s\n%s.\n\n", command->name, command->operands,
            command->summary);
    EACH_OPTION(option, command)
        if (option->group == GROUP_OWN)
            put_option(out, option);
    if (command->bit & (FOR_CONVERT | FOR_TOP)) {
        AUTO_FREE char *choices =
            choices_text(command->bit == FOR_TOP ? column_choice : format_choice);
        put_paragraph(out, command->bit == FOR_TOP ? "Columns:" : "Formats:", choices);
    }
    put_group(out, command, GROUP_FILTERS);
    put_group(out, command, GROUP_NAMES);
    fprintf(out, "\nExample: %s\n", command->example);
}

void help_put_shared_options(FILE *out) {
    fputs("A PATTERN is a glob on a function's short or full name; several may be given.\n", out);
    for (enum option_group group = GROUP_FILTERS; group < OPTION_GROUPS; group++) {
        fprintf(out, "\n%s\n", group_headings[group]);
        for (const struct option_spec *option = option_specs; option->name; option++)
            if (option->group == group)
                put_option(out, option);
    }
    fputs("\nExample: fprof tree --focus parse --hide 'std::*' --time 1s..2s\n", out);
}
