#include "libraw/runtime/process/process.h"

#include <sys/auxv.h>

#include "libraw/config/quote.h"
#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/store/dump_file.h"
#include "libraw/store/ticker_page.h"

struct process process;

static void warn_of_variable(const char *variable, const char *wanted, const char *text) {
    WARN(variable, " is ignored: it must be ", wanted, ", not ", text);
}

void process_configure(void) {
    process.is_configured = true;
    process.is_forbidden = getauxval(AT_SECURE);
    if (process.is_forbidden)
        return;
    warning_note_stderr();
    settings_read(&process.settings, warn_of_variable);
    // The program may change directory before its first call.
    if (KERNEL(SYS_getcwd, process.directory.text, sizeof process.directory.text) < 0)
        path_join(&process.directory, ".", "");
    path_join(&process.pattern, process.settings.output ?: DEFAULT_DUMP, "");
    process.under_record = dump_is_of_record();
    const char *rank = rank_of_process().number;
    if (rank && !process.under_record)
        copy_string(process.rank, sizeof process.rank, rank);
    process.switches.is_on = !process.settings.is_paused;
    timer_configure(clock_source_for(process.settings.clock_source));
}

void process_describe(void) {
    struct process_facts *facts = &process.facts;
    facts->key = unique_key();
    facts->pid = (uint32_t)KERNEL(SYS_getpid);
    facts->parent_pid = (uint32_t)KERNEL(SYS_getppid);
    facts->ending = ENDING_NONE;
    facts->ending_code = 0;
    if (!*facts->command) {
        char words[MAX_PATH_BYTES + 1] = "";
        size_t size = kernel_read_file("/proc/self/cmdline", words, sizeof words);
        quote_command(facts->command, sizeof facts->command, words, size);
    }
    if (!*facts->name)
        copy_string(facts->name, sizeof facts->name, program_invocation_short_name ?: "");
}

uintptr_t process_signal_handler(int signal) {
    uintptr_t action[4] = {0}; // the kernel's struct sigaction, which starts with the handler
    KERNEL(SYS_rt_sigaction, signal, NULL, action, sizeof(uint64_t));
    return action[0];
}
