/* The process that loads a plugin and calls it on the harness's behalf.
 * Usage: worker PLUGIN [CPU...], with the CPUs that its threads are to have one each of. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "worker/crash.h"
#include "worker/fpmode.h"
#include "worker/load.h"
#include "worker/requests.h"
#include "worker/threads.h"
#include "worker/usage.h"

static struct rb_impl impl;
static struct rb_context contexts[RB_MOST_CONTEXTS] = {{.impl = &impl}, {.impl = &impl}};

/* SIGKILL, because a stopped process handles nothing else. */
static void die_with_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* A plugin's child must neither answer for the worker nor hide its death. */
static void cut_off_child(void) {
    close(RB_CHANNEL_FD);
    die_with_parent();
}

int main(int argc, char **argv) {
    if (argc < 2 || fcntl(RB_CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0) {
        (void)fputs("This program is started by rnnbench.\n", stderr);
        return 2;
    }
    die_with_parent();
    pthread_atfork(NULL, NULL, cut_off_child);
    /* Shrinking a crash would otherwise leave dozens of core files. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The worker is always killed, so nothing that a plugin prints may wait in a buffer. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    /* What becomes of its output, a closed pipe or a terminal that it does not own, is not the
     * plugin's doing. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGTTOU, SIG_IGN);
    rb_report_crashes(contexts);
    rb_threads_use_cpus(argv + 2, (size_t)argc - 2);

    struct rb_reply hello = {0};
    rb_load_plugin(argv[1], &impl, &hello);
    if (impl.conventions & RB_CONVENTION_FLUSH_TO_ZERO)
        rb_allow_flush_to_zero();
    rb_check_fp_mode(&hello);
    rb_usage_begin();

    bool connected = rb_send(RB_CHANNEL_FD, &hello, sizeof hello);
    struct rb_request request;
    while (connected && rb_receive(RB_CHANNEL_FD, &request, sizeof request))
        connected = rb_serve(contexts, &request);
    _exit(0);
}
