/* Sends and receives whole messages, and file descriptors, over a worker's socket. */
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

/* One byte, with room for one descriptor beside it. */
struct envelope {
    char byte;
    struct iovec content;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_in(struct envelope *envelope) {
    *envelope = (struct envelope){.content = {&envelope->byte, 1}};
    return (struct msghdr){.msg_iov = &envelope->content,
                           .msg_iovlen = 1,
                           .msg_control = envelope->control,
                           .msg_controllen = sizeof envelope->control};
}

bool rb_send_descriptor(int channel, int descriptor) {
    struct envelope envelope;
    const struct msghdr message = message_in(&envelope);
    const struct cmsghdr header = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    memcpy(envelope.control, &header, sizeof header);
    memcpy(envelope.control + CMSG_LEN(0), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) == 1;
}

int rb_receive_descriptor(int channel) {
    struct envelope envelope;
    struct msghdr message = message_in(&envelope);
    int descriptor = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) == 1 &&
        message.msg_controllen > 0)
        memcpy(&descriptor, envelope.control + CMSG_LEN(0), sizeof descriptor);
    return descriptor;
}

void rb_remove_runtime_files(pid_t worker) {
    char path[64];
    (void)snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%u", worker, getuid());
    unlink(path);
}
