#include "libraw/runtime/thread/mark_writer.h"

#include "libraw/format/packer.h"

enum {
    MAX_MARK_BYTES =
        64 + 2 * MAX_LABEL_BYTES + MAX_MARK_ARGS * (MAX_LABEL_BYTES + MAX_TEXT_BYTES + 3),
};

_Static_assert(FPROF_MAX_NAME == MAX_LABEL_BYTES && FPROF_MAX_TEXT == MAX_TEXT_BYTES &&
                   FPROF_MAX_ARGS == MAX_MARK_ARGS && (int)FPROF_INTEGER == ARG_INTEGER &&
                   (int)FPROF_REAL == ARG_REAL && (int)FPROF_TEXT == ARG_TEXT,
               "the header agrees with the format");

void mark_reserve(struct thread *thread) {
    if (thread_is_recording(thread) &&
        (thread->block->marks_size + MAX_MARK_BYTES > MARK_HEAP_BYTES ||
         thread->position - thread->block->start + 2 > MAX_FRAME_EVENTS))
        thread_flush(thread);
}

// By its bits: comparing a NaN could raise a floating-point trap that the program has enabled.
static bool is_finite(const struct fprof_arg *arg) {
    return arg->type != FPROF_REAL || (~(uint64_t)arg->value.integer >> 52 & 0x7ff) != 0;
}

// Returns the misuses, as bits.
static unsigned pack_arg(struct packer *packer, const struct fprof_arg *arg, bool numbers_only) {
    if ((unsigned)arg->type > (numbers_only ? FPROF_REAL : FPROF_TEXT))
        return 1U << MISUSE_RANGE;
    if (!is_finite(arg))
        return 1U << MISUSE_NOT_FINITE;
    pack_byte(packer, (uint8_t)(arg->type + 1));
    pack_string(packer, arg->key ?: NULL_NAME, MAX_LABEL_BYTES);
    if (arg->type == FPROF_TEXT)
        pack_string(packer, arg->value.text ?: NULL_NAME, MAX_TEXT_BYTES);
    else
        pack_bytes(packer, &arg->value, sizeof(uint64_t));
    return !arg->key || (arg->type == FPROF_TEXT && !arg->value.text) ? 1U << MISUSE_NULL : 0;
}

static unsigned write_one(struct thread *thread, const struct mark_request *request) {
    if (request->code != MARK_SPAN_ARGS) // whose room was reserved before the span began
        mark_reserve(thread);
    if (!thread_is_recording(thread))
        return 0;
    struct spool_block *block = thread->block;
    struct packer packer =
        packer_over(block->marks + block->marks_size, MARK_HEAP_BYTES - block->marks_size);
    pack_varint(&packer, request->code);
    pack_varint(&packer, request->id);
    pack_string(&packer, request->category ?: "", MAX_LABEL_BYTES);
    pack_string(&packer, request->name ?: NULL_NAME, MAX_LABEL_BYTES);
    unsigned misuses = request->name ? 0 : 1U << MISUSE_NULL;
    misuses |= request->arg_count > MAX_MARK_ARGS ? 1U << MISUSE_RANGE : 0;
    misuses |= request->arg_count && !request->args ? 1U << MISUSE_NULL : 0;
    for (size_t i = 0; request->args && i < request->arg_count && i < MAX_MARK_ARGS; i++)
        misuses |= pack_arg(&packer, &request->args[i], request->code == MARK_COUNTER);
    pack_byte(&packer, 0);
    block->marks_size += (uint32_t)packer_size(&packer);
    thread_emit(thread, slot_for(CODE_MARK));
    return misuses;
}

void mark_write_id(struct thread *thread, enum mark_code code, uint64_t id) {
    write_one(thread, &(struct mark_request){.code = code, .name = "", .id = id});
}

void mark_write(struct thread *thread, const struct mark_request *request) {
    unsigned misuses = write_one(thread, request);
    for (unsigned misuse = 0; misuse < MISUSES; misuse++)
        if (misuses & 1U << misuse)
            mark_write_id(thread, MARK_MISUSE, misuse);
}
