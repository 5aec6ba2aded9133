// How a process that cannot reach the dump at all tells `record` so: by a datagram to an abstract
// socket, which no file permission or chroot stands in front of.
//
// Anyone may send one. `record` believes its own user, and whoever knows the run's key for guests.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "libraw/format/encoder.h"
#include "libraw/store/live_folder.h"

struct last_resort_message {
    uint64_t proof, number;
    uint32_t kind, pid;
    char subject[MAX_LABEL_BYTES + 1], reason[MAX_LABEL_BYTES + 1];
};

// Returns the size of the address.
socklen_t last_resort_address(struct sockaddr_un *address, const char *dump_path);

// Half of the key, which may be NULL: anyone can listen under that name once `record` has gone.
uint64_t last_resort_proof(const char *key);

// Never waits, and does nothing if nobody listens.
void last_resort_send(const char *dump_path, const char *key, const struct notice_facts *notice);
