// Encoders are shared, so that memory follows the number of flushes under way, not of threads.
//
// Threads wait for the lock with an encoder in hand. Its holder must therefore never wait for one:
// it uses process_page.locked_encoder.
#pragma once

#include "libraw/format/encoder.h"

struct encoder *encoder_pool_take(void);
void encoder_pool_return(struct encoder *encoder);
