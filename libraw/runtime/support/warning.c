#include "libraw/runtime/support/warning.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libraw/format/format.h"
#include "libraw/format/packer.h"
#include "libraw/os/kernel.h"

static struct stat first_stderr;

void warning_note_stderr(void) {
    KERNEL(SYS_fstat, STDERR_FILENO, &first_stderr);
}

void swallow_signal_of(long result) {
    int signal = result == -EPIPE ? SIGPIPE : result == -EFBIG ? SIGXFSZ : 0;
    if (signal) {
        uint64_t set = UINT64_C(1) << (signal - 1);
        KERNEL(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0}, sizeof set);
    }
}

void warning_print(const char *const *parts) {
    struct stat now = {0};
    if (KERNEL(SYS_fstat, STDERR_FILENO, &now) < 0 || now.st_dev != first_stderr.st_dev ||
        now.st_ino != first_stderr.st_ino)
        return;
    char line[MAX_PATH_BYTES + 512];
    struct packer text = packer_over(line, sizeof line - 1);
    pack_text(&text, "fprof: ");
    for (; *parts; parts++)
        for (const char *at = *parts; *at; at++)
            pack_byte(&text, (uint8_t)*at < ' ' || *at == 0x7f ? '?' : (uint8_t)*at);
    *text.at++ = '\n';
    swallow_signal_of(KERNEL(SYS_write, STDERR_FILENO, line, packer_size(&text)));
}
