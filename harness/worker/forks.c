/* The fork server, which loads a plugin once and forks a worker for each request. */
#include "worker/forks.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "worker/threads.h"

enum { REPARENTING_MICROSECONDS = 100 };

static bool is_fork_server;

/* SIGKILL, because a stopped process handles nothing else. */
static void die_with_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A process that the plugin forks must not keep the channel: it could send replies, and the harness
 * would not see the channel close when the worker dies. */
static void cut_off_child(void) {
    if (is_fork_server)
        return;
    close(RB_CHANNEL_FD);
    die_with_parent();
}

void rb_tie_to_parent(void) {
    die_with_parent();
    pthread_atfork(NULL, NULL, cut_off_child);
}

/* A library such as OpenBLAS ends its threads at a fork, and starts them again when needed. */
static bool can_fork(pid_t (*fork_runtime)(void)) {
    pid_t threads[RB_MOST_THREADS];
    if (rb_list_threads(threads) == 1)
        return true;
    const pid_t trial = fork_runtime();
    if (trial == 0)
        _exit(0);
    return trial > 0 && waitpid(trial, NULL, 0) == trial && rb_list_threads(threads) == 1;
}

static void become_worker(pid_t go_between, int channel) {
    while (getppid() == go_between)
        usleep(REPARENTING_MICROSECONDS);
    is_fork_server = false;
    die_with_parent();
    setpgid(0, 0);
    dup3(channel, RB_CHANNEL_FD, O_CLOEXEC);
    close(channel);
    const pid_t self = getpid();
    rb_send(RB_CHANNEL_FD, &self, sizeof self);
}

/* True in the new worker. It is orphaned, so that the harness adopts it and can wait for it. */
static bool fork_worker(pid_t (*fork_runtime)(void), int channel) {
    const pid_t child = fork_runtime();
    if (child != 0) {
        close(channel);
        if (child > 0)
            waitpid(child, NULL, 0);
        return false;
    }
    const pid_t go_between = getpid();
    if (fork_runtime() != 0)
        _exit(0);
    become_worker(go_between, channel);
    return true;
}

void rb_fork_workers(struct rb_reply hello, pid_t (*fork_runtime)(void)) {
    if (!can_fork(fork_runtime))
        return;
    is_fork_server = hello.loaded.is_fork_server = true;
    /* A fork server outlives the harness's thread that started it, and ends when its channel
     * closes. */
    prctl(PR_SET_PDEATHSIG, 0);
    rb_remove_runtime_files(getpid());
    struct rb_request request;
    rb_send(RB_CHANNEL_FD, &hello, sizeof hello);
    static char cpus[RB_MOST_THREADS * sizeof "65535"];
    while (rb_receive(RB_CHANNEL_FD, &request, sizeof request) &&
           request.cpu_list_bytes <= sizeof cpus &&
           rb_receive(RB_CHANNEL_FD, cpus, request.cpu_list_bytes)) {
        const int channel = rb_receive_descriptor(RB_CHANNEL_FD);
        if (channel >= 0 && fork_worker(fork_runtime, channel)) {
            rb_threads_use_cpus(cpus);
            return;
        }
    }
    _exit(0);
}
