#include "cli/io/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libraw/config/environment.h"
#include "libraw/os/clock.h"

enum { PROGRESS_EVERY_NS = 100000000, LEAST_WIDTH = 40 };

static struct {
    uint64_t next_ns;
    bool is_shown;
} progress;

static void erase_progress(void) {
    if (progress.is_shown)
        fputs("\r\033[K", stderr);
    progress.is_shown = false;
}

void console_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_text_v(format, arguments), *clean = text_clean(text);
    va_end(arguments);
    erase_progress();
    fprintf(stderr, "fprof: %s\n", clean);
}

void console_say_all(const struct messages *messages) {
    ARRAY_EACH(warning, messages->warnings.entries)
        console_say("warning: %s", warning->bytes);
    if (messages->error)
        console_say("%s", messages->error);
}

void console_progress(uint64_t done, uint64_t total) {
    uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    progress.next_ns = progress.next_ns ?: now_ns + NS_PER_SECOND;
    if (done == total) {
        erase_progress();
    } else if (now_ns >= progress.next_ns) {
        progress.next_ns = now_ns + PROGRESS_EVERY_NS;
        progress.is_shown = isatty(STDERR_FILENO);
        if (progress.is_shown)
            fprintf(stderr, "\rfprof: reading, %.0f%%\033[K", 100 * (double)done / (double)total);
    }
}

struct screen console_screen(FILE *out) {
    struct winsize size = {0};
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0;
    size_t width = strtoul(setting("COLUMNS") ?: "", NULL, 10) ?: size.ws_col;
    return (struct screen){
        .out = out,
        .width = width ? MINIMUM(MAXIMUM(width, LEAST_WIDTH), UNLIMITED_WIDTH) : UNLIMITED_WIDTH,
        .has_color =
            is_terminal && !setting("NO_COLOR") && strcmp(setting("TERM") ?: "", "dumb") != 0,
    };
}
