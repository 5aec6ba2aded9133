// The records that have only a head.
#include "libraw/format/encoder.h"
#include "libraw/os/kernel.h"

enum { NAMES_RECORD_BYTES = 1 << 20 };

static struct packer start_head(struct encoder *encoder, size_t size) {
    if (!scratch_reserve(&encoder->head, &encoder->head_capacity, size))
        return (struct packer){.overflowed = true};
    return packer_over(encoder->head, size);
}

static struct piece finish(struct encoder *encoder, enum record_kind kind,
                           const struct packer *head) {
    if (head->overflowed)
        return (struct piece){0};
    return compress_record(&encoder->compressor, kind,
                           (struct piece){head->start, packer_size(head)}, (struct piece){0});
}

struct piece encode_run(struct encoder *encoder, const struct run_facts *run) {
    struct packer head = start_head(encoder, 2 * sizeof *run);
    pack_varint(&head, run->key);
    pack_varint(&head, run->realtime_ns);
    pack_varint(&head, run->monotonic_ns);
    pack_varint(&head, run->end_ns);
    pack_varint(&head, run->starved_ns);
    pack_varint(&head, run->pid);
    pack_varint(&head, run->ending);
    pack_varint(&head, run->ending_code);
    pack_string(&head, run->host, sizeof run->host - 1);
    pack_string(&head, run->command, MAX_PATH_BYTES);
    pack_varint(&head, run->frames_before);
    pack_varint(&head, run->has_recorder);
    pack_string(&head, run->rank, sizeof run->rank - 1);
    pack_varint(&head, run->cpu_ns);
    pack_string(&head, run->job, sizeof run->job - 1);
    pack_varint(&head, run->counter_step);
    return finish(encoder, RECORD_RUN, &head);
}

struct piece encode_process_record(struct encoder *encoder, const struct process_facts *process,
                                   struct catalog_view catalog, uint64_t frames_before) {
    struct packer head = start_head(encoder, 2 * sizeof *process + catalog.size);
    pack_varint(&head, process->key);
    pack_varint(&head, process->pid);
    pack_string(&head, process->name, MAX_LABEL_BYTES);
    pack_varint(&head, process->parent_pid);
    pack_varint(&head, process->ending);
    pack_varint(&head, process->ending_code);
    pack_varint(&head, process->clock_stalled);
    pack_string(&head, process->command, MAX_PATH_BYTES);
    const struct catalog_entry *entry;
    for (uint32_t id = FIRST_CATALOG_ID; (entry = catalog_at(catalog, id));
         id += catalog_units(entry->size)) {
        if (entry->kind == CATALOG_METADATA) {
            pack_varint(&head, 1);
            pack_bytes(&head, entry->packed, entry->size);
        }
    }
    pack_varint(&head, 0);
    pack_varint(&head, frames_before);
    return finish(encoder, RECORD_PROCESS, &head);
}

void pack_module(struct packer *packer, const struct module_identity *module) {
    pack_string(packer, module->path, MAX_PATH_BYTES);
    pack_blob(packer, module->build_id, module->build_id_size);
    pack_varint(packer, module->file_size);
    pack_varint(packer, module->mtime_ns);
}

struct piece encode_names(struct encoder *encoder, const struct module_identity *module,
                          const struct function_name *names, size_t *count) {
    struct packer head = start_head(encoder, NAMES_RECORD_BYTES + 2 * MAX_SYMBOL_BYTES);
    pack_module(&head, module);
    size_t done = 0;
    for (; done < *count && packer_size(&head) < NAMES_RECORD_BYTES; done++) {
        pack_varint(&head, names[done].address);
        pack_string(&head, names[done].symbol, MAX_SYMBOL_BYTES);
        pack_string(&head, names[done].file ? names[done].file : "", MAX_PATH_BYTES);
        pack_varint(&head, names[done].line);
    }
    *count = done;
    return finish(encoder, RECORD_NAMES, &head);
}

struct piece encode_skipped(struct encoder *encoder, const struct module_identity *module,
                            enum skip_reason reason, const uint64_t *addresses, size_t count) {
    struct packer head = start_head(encoder, 2 * MAX_PATH_BYTES + count * MAX_VARINT_BYTES);
    pack_varint(&head, reason);
    pack_varint(&head, module != NULL);
    if (module)
        pack_module(&head, module);
    pack_varint(&head, count);
    for (size_t i = 0; i < count; i++)
        pack_varint(&head, addresses[i]);
    return finish(encoder, RECORD_SKIPPED, &head);
}

struct piece encode_notice(struct encoder *encoder, const struct notice_facts *notice) {
    struct packer head = start_head(encoder, 2 * MAX_PATH_BYTES);
    pack_varint(&head, notice->kind);
    pack_varint(&head, notice->pid);
    pack_varint(&head, notice->number);
    pack_string(&head, notice->subject ?: "", MAX_PATH_BYTES);
    pack_string(&head, notice->reason ?: "", MAX_TEXT_BYTES);
    return finish(encoder, RECORD_NOTICE, &head);
}

struct piece encode_dropped(struct encoder *encoder, uint64_t before_ns) {
    struct packer head = start_head(encoder, MAX_VARINT_BYTES);
    pack_varint(&head, before_ns);
    return finish(encoder, RECORD_DROPPED, &head);
}

void encoder_release(struct encoder *encoder) {
    compressor_release(&encoder->compressor);
    kernel_unmap(encoder->head, encoder->head_capacity);
    kernel_unmap(encoder->columns, encoder->columns_capacity);
    kernel_unmap(encoder->codes_by_id, encoder->codes_capacity);
    *encoder = (struct encoder){0};
}
