#include "cli/record/unreached.h"

#include <unistd.h>

#include "libraw/store/last_resort.h"

int unreached_listen(const struct run_dump *dump) {
    struct sockaddr_un address;
    socklen_t size = last_resort_address(&address, dump->file.path.text);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){true}, sizeof(int)) == 0 &&
                   bind(fd, (const struct sockaddr *)&address, size) == 0))
        return fd;
    close(fd);
    return -1;
}

// Returns false when there are no more. There is no room for descriptors, so none is taken in.
static bool receive(int socket, struct last_resort_message *message, struct ucred *sender) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *sender)];
    struct msghdr header = {.msg_iov = &(struct iovec){message, sizeof *message},
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control};
    *message = (struct last_resort_message){0};
    if (recvmsg(socket, &header, 0) < 0 || !CMSG_FIRSTHDR(&header))
        return false;
    memcpy(sender, CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof *sender);
    message->subject[sizeof message->subject - 1] = message->reason[sizeof message->reason - 1] =
        '\0';
    return true;
}

void unreached_report(int socket, struct run_dump *dump) {
    if (socket < 0)
        return;
    shutdown(socket, SHUT_RD); // or a sender could keep us here
    uint64_t proof = last_resort_proof(dump->file.folder.guest_key);
    struct last_resort_message message;
    for (struct ucred sender; receive(socket, &message, &sender);) {
        struct notice_facts notice = {message.kind, message.pid, message.number, message.subject,
                                      message.reason};
        if (message.kind < NOTICE_KINDS &&
            (sender.uid == geteuid() || (proof && message.proof == proof)))
            run_dump_append(dump, encode_notice(&dump->encoder, &notice));
    }
    close(socket);
}
