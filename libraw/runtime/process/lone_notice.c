#include "libraw/runtime/process/lone_notice.h"

#include <signal.h>

#include "libraw/config/environment.h"
#include "libraw/os/kernel.h"
#include "libraw/runtime/process/inheritance.h"
#include "libraw/runtime/support/arch.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/store/dump_file.h"
#include "libraw/store/last_resort.h"

struct errand {
    char stack[128 << 10];
    _Alignas(16) struct encoder encoder;
    struct dump_file file;
    struct run_facts run;
    const struct notice_facts *notice;
};

static void append_notice(void *argument) {
    struct errand *errand = argument;
    run_facts_start(&errand->run);
    int error = dump_file_open(&errand->file, inheritance()->dump, CLAIM_JOIN, &errand->encoder,
                               &errand->run);
    if (!error) {
        error = dump_append(&errand->file, encode_notice(&errand->encoder, errand->notice),
                            APPEND_NOTICE);
        dump_file_close(&errand->file);
    }
    if (error)
        last_resort_send(inheritance()->dump, setting(GUEST_KEY_VARIABLE), errand->notice);
    swallow_signal_of(error);
    encoder_release(&errand->encoder);
}

void lone_notice_write(const struct notice_facts *notice) {
    struct errand *errand = inheritance()->dump ? kernel_allocate(sizeof *errand) : NULL;
    if (!errand)
        return;
    errand->notice = notice;
    uint64_t all = UINT64_MAX, previous = 0;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    call_on_stack(errand, append_notice, &errand->encoder);
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
    kernel_unmap(errand, sizeof *errand);
}
