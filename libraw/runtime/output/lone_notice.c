#include "libraw/runtime/output/lone_notice.h"

#include <signal.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/support/arch.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/store/dump_file.h"

struct errand {
    char stack[128 << 10];
    _Alignas(16) struct encoder encoder;
    struct dump_file file;
    struct run_facts run;
    const char *dump_path;
    const struct notice_facts *notice;
};

static void append_notice(void *argument) {
    struct errand *errand = argument;
    run_facts_start(&errand->run);
    int error = dump_file_open(&errand->file, errand->dump_path, CLAIM_JOIN, &errand->encoder,
                               &errand->run);
    if (!error) {
        error = dump_append(&errand->file, encode_notice(&errand->encoder, errand->notice),
                            APPEND_NOTICE);
        dump_file_close(&errand->file);
    }
    swallow_signal_of(error);
    encoder_release(&errand->encoder);
}

void lone_notice_write(const char *dump_path, const struct notice_facts *notice) {
    struct errand *errand = dump_path ? kernel_allocate(sizeof *errand) : NULL;
    if (!errand)
        return;
    errand->dump_path = dump_path;
    errand->notice = notice;
    uint64_t all = UINT64_MAX, previous = 0;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    call_on_stack(errand, append_notice, &errand->encoder);
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
    kernel_unmap(errand, sizeof *errand);
}
