#include "cli/args/variables.h"

#include "cli/io/console.h"

static void ignore_variable(const char *variable, const char *wanted, const char *text) {
    console_say("%s is ignored: it must be %s, not %s", variable, wanted, text);
    unsetenv(variable);
}

void variables_merge(struct record_options *options) {
    for (enum setting_id id = 0; id < SETTING_COUNT; id++)
        if (options->setting_texts[id])
            setenv(setting_specs[id].variable, options->setting_texts[id], true);
    settings_read(&options->settings, ignore_variable);
}
