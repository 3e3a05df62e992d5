/* A worker's start-up, and its loop over the harness's requests. */
#include "worker/lifecycle.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "worker/abi.h"
#include "worker/crash.h"
#include "worker/forks.h"
#include "worker/fpmode.h"
#include "worker/requests.h"
#include "worker/sampler.h"
#include "worker/threads.h"
#include "worker/usage.h"

enum { MISUSED = 2 };

static struct rb_impl impl;
static struct rb_context contexts[RB_MOST_CONTEXTS] = {{.impl = &impl}, {.impl = &impl}};
static bool in_foreground;
static double load_s;

bool rb_worker_begin(const char *placement) {
    if (fcntl(RB_CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0) {
        (void)fputs("This program is started by rnnbench.\n", stderr);
        return false;
    }
    /* The worker is always killed, so nothing that a plugin prints may wait in a buffer. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    in_foreground = strcmp(placement, RB_FOREGROUND) == 0;
    if (in_foreground)
        return true;
    const struct rb_reply greeting = rb_greeting();
    rb_send(RB_CHANNEL_FD, &greeting, sizeof greeting);
    rb_tie_to_parent();
    if (getenv(RB_SMALL_PAGES) != NULL)
        prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
    /* Shrinking a crash would otherwise leave dozens of core files. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* What becomes of its output, a closed pipe or a terminal that it does not own, is not the
     * plugin's doing. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGTTOU, SIG_IGN);
    rb_report_crashes(contexts);
    rb_threads_use_cpus(placement);
    rb_sampler_prepare();
    return true;
}

int rb_worker_serve(struct rb_plugin_table table, const struct rb_interpreter *interpreter) {
    struct rb_reply hello = {.seconds = load_s};
    rb_adopt_plugin(table, &impl, &hello);
    hello.loaded.checks_abi = RB_KNOWS_ABI;
    for (size_t i = 0; i < RB_MOST_CONTEXTS; i++)
        contexts[i].strict_impl = rb_with_canaries(&impl);
    if (impl.conventions & RB_CONVENTION_FLUSH_TO_ZERO)
        rb_allow_flush_to_zero();
    rb_check_fp_mode(&hello);
    if (interpreter != NULL && !in_foreground && hello.kind == RB_REPLY_OK)
        rb_fork_workers(hello, interpreter->fork);
    /* An interpreter's imports are mostly its framework, and would hide what the kernel holds. */
    rb_usage_begin(interpreter == NULL);

    if (hello.kind == RB_REPLY_OK)
        rb_list_paths(&impl);
    bool connected = rb_send(RB_CHANNEL_FD, &hello, sizeof hello);
    struct rb_request request;
    while (connected && rb_receive(RB_CHANNEL_FD, &request, sizeof request)) {
        if (request.op == RB_OP_EXIT)
            return request.exit_code;
        if (interpreter != NULL && (request.op == RB_OP_MEASURE || request.op == RB_OP_CLOSE))
            interpreter->collect_garbage();
        connected = rb_serve(contexts, &request);
    }
    return MISUSED;
}

int rb_worker_main(char *const *words) {
    const bool has_both = words[0] != NULL && words[1] != NULL;
    if (!rb_worker_begin(has_both ? words[1] : "") || !has_both)
        return MISUSED;
    rb_usage_before_load();
    const double start = rb_now();
    rb_sampler_start(RB_PHASE_SETUP);
    const struct rb_plugin_table table = rb_load_library(words[0]);
    rb_sampler_stop(RB_PHASE_SETUP);
    load_s = rb_now() - start;
    return rb_worker_serve(table, NULL);
}
