#include "libraw/runtime/output/encoder_pool.h"

#include <time.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/support/process_page.h"

struct encoder *encoder_pool_take(void) {
    for (;;) {
        for (int i = 0; i < MAX_ENCODERS; i++)
            if (!process_page.encoder_taken[i] &&
                !atomic_exchange(&process_page.encoder_taken[i], true))
                return &process_page.encoders[i];
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000});
    }
}

void encoder_pool_return(struct encoder *encoder) {
    process_page.encoder_taken[encoder - process_page.encoders] = false;
}
