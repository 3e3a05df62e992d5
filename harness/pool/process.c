#include "pool/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "pool/machine.h"

bool rb_process_spawn(struct rb_process *process, const char *plugin_path, char **environment,
                      struct rb_failure *failure) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return rb_fail(failure, RB_CAUSE_HARNESS, "cannot open a channel: %s", g_strerror(errno));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], RB_CHANNEL_FD);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* Stdout is for data, and not the plugin's. */
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    g_autofree char *worker = rb_tree_path(RB_WORKER_FILE);
    char *const words[] = {worker, (char *)plugin_path, NULL};
    pid_t pid = 0;
    const int code = posix_spawn(&pid, worker, &files, &attributes, words, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return rb_fail(failure, RB_CAUSE_HARNESS, "cannot start %s: %s", worker, g_strerror(code));
    }
    *process = (struct rb_process){pid, ends[0]};
    return true;
}

static int end_process(struct rb_process *process) {
    int status = 0;
    kill(-process->pid, SIGKILL);
    waitpid(process->pid, &status, 0);
    close(process->channel);
    process->pid = 0;
    return status;
}

void rb_process_kill(struct rb_process *process) {
    if (process->pid != 0)
        end_process(process);
}

bool rb_process_await(struct rb_process *process, double timeout, const char *activity,
                      struct rb_reply *reply, struct rb_failure *failure) {
    struct pollfd channel = {.fd = process->channel, .events = POLLIN};
    if (TEMP_FAILURE_RETRY(poll(&channel, 1, (int)fmin(ceil(timeout * 1e3), INT_MAX))) == 0) {
        end_process(process);
        return rb_fail(failure, RB_CAUSE_HANG, "%s did not return within %.3g s", activity,
                       timeout);
    }
    if (rb_receive(process->channel, reply, sizeof *reply)) {
        reply->text[sizeof reply->text - 1] = '\0';
        return true;
    }
    const int status = end_process(process);
    if (WIFSIGNALED(status))
        return rb_fail(failure, RB_CAUSE_CRASH, "%s died of signal %d (%s)", activity,
                       WTERMSIG(status), strsignal(WTERMSIG(status)));
    return rb_fail(failure, RB_CAUSE_CRASH, "%s ended the process with exit code %d", activity,
                   WEXITSTATUS(status));
}

void rb_process_pause(const struct rb_process *process) {
    siginfo_t info;
    if (process->pid != 0 && kill(-process->pid, SIGSTOP) == 0)
        waitid(P_PID, (id_t)process->pid, &info, WSTOPPED | WEXITED | WNOWAIT);
}

void rb_process_resume(const struct rb_process *process) {
    if (process->pid != 0)
        kill(-process->pid, SIGCONT);
}

void rb_process_follow(const struct rb_process *process) {
    const cpu_set_t cpus = rb_allowed_cpus();
    if (process->pid != 0)
        sched_setaffinity(process->pid, sizeof cpus, &cpus);
}
