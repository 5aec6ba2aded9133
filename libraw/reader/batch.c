#include "libraw/reader/batch.h"

#include <math.h>

#include "libraw/reader/unpacker.h"

void batch_reserve(struct batch *batch, size_t more) {
    if (batch->count + more <= batch->capacity)
        return;
    batch->capacity = MAXIMUM(batch->count + more, batch->capacity + batch->capacity / 2);
    batch->events = reallocate(batch->events, batch->capacity, sizeof *batch->events);
    batch->time_ns = reallocate(batch->time_ns, batch->capacity, sizeof *batch->time_ns);
    batch->work_ns = reallocate(batch->work_ns, batch->capacity, sizeof *batch->work_ns);
    batch->extra = reallocate(batch->extra, batch->capacity, sizeof *batch->extra);
}

void batch_add(struct batch *batch, uint32_t event, uint64_t time_ns, uint64_t work_ns,
               uint64_t extra) {
    batch_reserve(batch, 1);
    batch->events[batch->count] = event;
    batch->time_ns[batch->count] = time_ns;
    batch->work_ns[batch->count] = work_ns;
    batch->extra[batch->count++] = extra;
}

void batch_resize_front(struct batch *batch, size_t old_count, size_t new_count) {
    size_t rest = batch->count - old_count;
    batch_reserve(batch, new_count + 1);
    memmove(batch->events + new_count, batch->events + old_count, rest * sizeof *batch->events);
    uint64_t *const arrays[] = {batch->time_ns, batch->work_ns, batch->extra};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        memmove(arrays[i] + new_count, arrays[i] + old_count, rest * sizeof *arrays[i]);
    batch->count = new_count + rest;
}

void batch_free(struct batch *batch) {
    free(batch->events);
    free(batch->time_ns);
    free(batch->work_ns);
    free(batch->extra);
    free(batch->marks.items);
    free(batch->content.items);
    *batch = (struct batch){0};
}

bool mark_args_next(struct mark_args *args, struct mark_arg *arg) {
    struct unpacker bytes = {args->at, args->end, false};
    uint32_t tag = unpack_at_most(&bytes, ARG_TEXT + 1);
    if (tag) {
        *arg = (struct mark_arg){.type = tag - 1, .key = unpack_string(&bytes, MAX_LABEL_BYTES)};
        if (arg->type == ARG_TEXT) {
            arg->text = unpack_string(&bytes, MAX_TEXT_BYTES);
        } else {
            struct unpacker number = unpack_bytes(&bytes, sizeof arg->integer);
            if (!number.failed) {
                memcpy(&arg->integer, number.at, sizeof arg->integer);
                memcpy(&arg->real, number.at, sizeof arg->real);
            }
            if (arg->type == ARG_INTEGER)
                arg->real = (double)arg->integer;
            else if (!isfinite(arg->real))
                unpacker_fail(&bytes);
        }
    }
    args->at = bytes.at;
    return tag && !bytes.failed;
}
