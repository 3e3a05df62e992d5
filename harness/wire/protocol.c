#include "wire/protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static bool transfer(int channel, char *bytes, size_t size, bool sending) {
    while (size > 0) {
        const ssize_t moved =
            sending ? send(channel, bytes, size, MSG_NOSIGNAL) : recv(channel, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool rb_send(int channel, const void *message, size_t size) {
    return transfer(channel, (char *)message, size, true);
}

bool rb_receive(int channel, void *message, size_t size) {
    return transfer(channel, message, size, false);
}

void rb_remove_runtime_files(pid_t worker) {
    char path[64];
    (void)snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%u", worker, getuid());
    unlink(path);
}
