#include "libraw/store/last_resort.h"

socklen_t last_resort_address(struct sockaddr_un *address, const char *dump_path) {
    uint64_t hash = 0;
    for (; *dump_path; dump_path++)
        hash = (hash + (uint8_t)*dump_path) * UINT64_C(0x100000001b3);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct packer name = packer_over(address->sun_path + 1, sizeof address->sun_path - 1);
    pack_text(&name, "fprof-");
    pack_decimal(&name, hash);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + packer_size(&name));
}

uint64_t last_resort_proof(const char *key) {
    uint64_t proof = 0;
    for (size_t i = 0; key && key[i] && i < GUEST_KEY_BYTES / 2; i++)
        proof = proof << 4 | (uint64_t)((key[i] - 'a') & 15);
    return proof;
}

void last_resort_send(const char *dump_path, const char *key, const struct notice_facts *notice) {
    struct last_resort_message message = {last_resort_proof(key), notice->number, notice->kind,
                                          notice->pid};
    copy_string(message.subject, sizeof message.subject, notice->subject ?: "");
    copy_string(message.reason, sizeof message.reason, notice->reason ?: "");
    struct sockaddr_un address;
    socklen_t size = last_resort_address(&address, dump_path);
    int fd = (int)KERNEL(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    KERNEL(SYS_sendto, fd, &message, sizeof message, MSG_NOSIGNAL, &address, size);
    kernel_close(fd);
}
