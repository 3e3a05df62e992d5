/* Sends the harness a notice when memory or a thread has been refused. */
#include "worker/limits.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "wire/protocol.h"

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit((unsigned)resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void notify(const char *what) {
    /* The harness is told only once, since a library may go on asking for ever. */
    static atomic_flag told = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&told))
        return;
    const int cause = errno;
    struct rb_reply notice = {.kind = RB_NOTICE_LIMIT};
    (void)snprintf(notice.text, sizeof notice.text, "%s", what);
    rb_send(RB_CHANNEL_FD, &notice, sizeof notice);
    errno = cause;
}

void rb_note_refused_memory(size_t bytes) {
    struct sysinfo system;
    if (sysinfo(&system) != 0 || bytes / system.mem_unit > system.totalram)
        return;
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        notify("memory, under a limit on address space or data (ulimit -v, -d)");
    else if (bytes > 0)
        notify("memory");
}

void rb_note_refused_thread(void) {
    notify("a thread, under a limit on tasks or address space (ulimit -u, -v, or the cgroup's)");
}
