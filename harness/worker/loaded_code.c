/* Reports loaded code. It allocates nothing, since the heap is the plugin's to account for. */
#include "worker/loaded_code.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wire/protocol.h"

enum { NOBODY = -1, REMEMBERED_LIBRARIES = 512 };

static pid_t harness = NOBODY;

static pid_t peer_of_channel(void) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(RB_CHANNEL_FD, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid
                                                                                 : NOBODY;
}

void rb_begin_reporting_code(void) {
    harness = peer_of_channel();
}

void rb_report_code_file(const char *path) {
    /* A child that the plugin has forked may have a socket of its own under that number. */
    if (harness == NOBODY || peer_of_channel() != harness)
        return;
    /* One message, which no other thread's can split. */
    struct {
        struct rb_reply notice;
        char path[PATH_MAX];
    } message = {.notice.kind = RB_NOTICE_CODE};
    const bool is_relative = *path != '/' && getcwd(message.path, sizeof message.path) != NULL;
    const size_t length = strlen(message.path);
    (void)snprintf(message.path + length, sizeof message.path - length, "%s%s",
                   is_relative ? "/" : "", path);
    rb_send(RB_CHANNEL_FD, &message, sizeof message);
}

/* Keeps a plugin that opens a library in every call from reporting it each time. */
static bool was_reported(const char *path) {
    static uint64_t hashes[REMEMBERED_LIBRARIES];
    static size_t count;
    uint64_t hash = 0;
    for (; *path != '\0'; path++)
        hash = (hash ^ (unsigned char)*path) * UINT64_C(0x100000001b3); /* FNV-1a */
    for (size_t i = 0; i < count; i++)
        if (hashes[i] == hash)
            return true;
    if (count < REMEMBERED_LIBRARIES)
        hashes[count++] = hash;
    return false;
}

/* The loader calls this under its lock, for the program first. */
static int report_library(struct dl_phdr_info *library, size_t size, void *is_program) {
    static unsigned long long loads_seen;
    (void)size;
    if (*(bool *)is_program) {
        const bool nothing_new = loads_seen == library->dlpi_adds;
        loads_seen = library->dlpi_adds;
        *(bool *)is_program = false;
        return nothing_new;
    }
    char worker_library[sizeof "/proc/self/fd/99"];
    (void)snprintf(worker_library, sizeof worker_library, "/proc/self/fd/%d", RB_LIBRARY_FD);
    if (strcmp(library->dlpi_name, worker_library) != 0 && !was_reported(library->dlpi_name))
        rb_report_code_file(library->dlpi_name);
    return 0;
}

void rb_report_libraries(void) {
    if (harness != NOBODY)
        dl_iterate_phdr(report_library, &(bool){true});
}

/* A library that a hook opens and closes again would be gone by the hook's end. */
int dlclose(void *handle) {
    rb_report_libraries();
    int (*real_dlclose)(void *);
    void *symbol = dlsym(RTLD_NEXT, "dlclose");
    memcpy(&real_dlclose, &symbol, sizeof symbol);
    return real_dlclose(handle);
}
