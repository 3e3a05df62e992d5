/* Spawns, forks, pauses and kills workers, and waits for their replies under a deadline. */
#include "host/process.h"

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

#include "base/cpu_set.h"
#include "base/text.h"
#include "host/backtrace.h"
#include "host/machine.h"

static double memory_kills_at_start(void) {
    static double kills_at_start;
    static gsize known;
    if (g_once_init_enter(&known)) {
        kills_at_start = rb_memory_kills();
        g_once_init_leave(&known, 1);
    }
    return kills_at_start;
}

bool rb_process_spawn(struct rb_process *process, const rb_command *command,
                      struct rb_failure *failure) {
    (void)memory_kills_at_start();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return rb_fail(failure, RB_CAUSE_HARNESS, "cannot open a channel: %s", g_strerror(errno));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], RB_CHANNEL_FD);
    if (command->library != NULL)
        posix_spawn_file_actions_addopen(&files, RB_LIBRARY_FD, command->library, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (command->folder != NULL)
        posix_spawn_file_actions_addchdir_np(&files, command->folder);
    /* Stdout is kept for the harness's data, so what a plugin prints goes to stderr. */
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    char *const *words = command->words;
    pid_t pid = 0;
    const int code = posix_spawnp(&pid, words[0], &files, &attributes, words, command->environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return rb_fail(failure, RB_CAUSE_HARNESS, "cannot start %s: %s%s", words[0],
                       g_strerror(code),
                       command->library != NULL ? "; RNNBENCH_PYTHON names the interpreter" : "");
    }
    *process = (struct rb_process){pid, ends[0], .runner = command->runner};
    return true;
}

static int end_process(struct rb_process *process) {
    int status = 0;
    if (!process->in_foreground) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, &status, 0);
        rb_remove_runtime_files(process->pid);
        close(process->channel);
    }
    process->pid = 0;
    return status;
}

void rb_process_kill(struct rb_process *process) {
    if (process->pid != 0)
        end_process(process);
}

/* A worker that prints has to wait while nobody reads, as under a pager. */
static bool output_is_blocked(void) {
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) != 0)
        return false;
    TEMP_FAILURE_RETRY(poll(&output, 1, -1));
    return true;
}

static bool has_message(const struct rb_process *process, double timeout) {
    struct pollfd channel = {.fd = process->channel, .events = POLLIN};
    const int milliseconds = (int)fmin(ceil(timeout * 1e3), INT_MAX);
    do {
        if (TEMP_FAILURE_RETRY(poll(&channel, 1, milliseconds)) != 0)
            return true;
    } while (output_is_blocked());
    return false;
}

static const char *ending_text(int status) {
    if (WIFSIGNALED(status))
        return rb_intern_printf("died of signal %d (%s)", WTERMSIG(status),
                                strsignal(WTERMSIG(status)));
    return rb_intern_printf("ended with exit code %d", WEXITSTATUS(status));
}

static bool explain_false_start(struct rb_process *process, const rb_command *command,
                                bool has_ended, struct rb_failure *failure) {
    const int status = end_process(process);
    const char *root = g_environ_getenv(command->environment, "QEMU_LD_PREFIX");
    const struct rb_architecture *foreign = command->foreign;
    if (foreign != NULL && !g_file_test(rb_joined(root, "", foreign->loader), G_FILE_TEST_EXISTS) &&
        !g_file_test(foreign->loader, G_FILE_TEST_EXISTS))
        return rb_fail(failure, RB_CAUSE_HARNESS,
                       "the worker for %s did not start, and %s%s is missing; install it with "
                       "`apt-get install libc6-%s-cross`, or set QEMU_LD_PREFIX to a sysroot",
                       foreign->name, root != NULL ? root : "", foreign->loader, foreign->debian);
    return rb_fail(failure, RB_CAUSE_HARNESS, "%s %s before it had loaded any plugin",
                   command->runner != NULL ? rb_intern_printf("the runner `%s`", command->runner)
                                           : command->words[0],
                   has_ended ? ending_text(status) : "hung");
}

bool rb_process_greet(struct rb_process *process, const rb_command *command, double timeout,
                      struct rb_failure *failure) {
    /* An interpreter is not asked for a greeting: it may send notices before one, and the worker's
     * library is always built with the harness. */
    if (command->library != NULL && command->runner == NULL)
        return true;
    /* It only peeks at the start, since the whole of another build's message may be shorter. */
    struct rb_reply theirs = {0};
    const size_t start = offsetof(struct rb_reply, text) + RB_GREETING_BYTES;
    const bool has_spoken = has_message(process, timeout);
    if (!has_spoken || TEMP_FAILURE_RETRY(recv(process->channel, &theirs, start, MSG_PEEK)) <= 0)
        return explain_false_start(process, command, has_spoken, failure);
    const struct rb_reply ours = rb_greeting();
    if (strcmp(theirs.text, ours.text) == 0)
        return true;
    end_process(process);
    const size_t skip = strlen(RB_GREETING_START);
    return rb_fail(
        failure, RB_CAUSE_HARNESS, "%s is of another build (%s) than this rnnbench (%s); %s",
        rb_worker_file(command->foreign),
        g_str_has_prefix(theirs.text, RB_GREETING_START) ? rb_printable(theirs.text + skip)
                                                         : "an earlier release",
        ours.text + skip, rb_worker_advice(command->foreign));
}

bool rb_process_fork(struct rb_process *process, const struct rb_process *server, const char *cpus,
                     double timeout) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const struct rb_request request = {.op = RB_OP_FORK, .cpu_list_bytes = strlen(cpus) + 1};
    const bool asked = rb_send(server->channel, &request, sizeof request) &&
                       rb_send(server->channel, cpus, request.cpu_list_bytes) &&
                       rb_send_descriptor(server->channel, ends[1]);
    close(ends[1]);
    struct rb_process child = {.channel = ends[0], .runner = server->runner};
    if (!asked || !has_message(&child, timeout) ||
        !rb_receive(child.channel, &child.pid, sizeof child.pid)) {
        close(ends[0]);
        return false;
    }
    *process = child;
    if (*cpus == '\0')
        rb_process_follow(process);
    return true;
}

static const char *address_text(const struct rb_crash *crash) {
    if (crash->touched != RB_TOUCHED_ADDRESS)
        return "";
    if (crash->address < (uintptr_t)getpagesize())
        return " through a null pointer";
    return " at an address outside every tensor";
}

/* The worker reports these signals when the plugin causes them. One that came without a report is a
 * crash of the emulator itself. */
static bool may_be_runners_death(const struct rb_process *process, int status) {
    if (process->crash.signal != 0)
        return process->crash.may_be_emulators;
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE;
}

static bool explain_death(struct rb_process *process, const char *activity,
                          struct rb_failure *failure) {
    int status = end_process(process);
    if (process->runner != NULL && may_be_runners_death(process, status))
        return rb_fail(failure, RB_CAUSE_HARNESS,
                       "`%s` %s in %s, which may be the runner's own fault, so the plugin cannot "
                       "be judged under it",
                       process->runner,
                       process->crash.signal != 0 ? "read past a mapping" : ending_text(status),
                       activity);
    /* Under a runner, the worker names its signal and exits. */
    if (process->runner != NULL && process->crash.signal != 0)
        status = W_EXITCODE(0, process->crash.signal);
    if (!WIFSIGNALED(status))
        rb_fail(failure, RB_CAUSE_CRASH, "%s ended the process with exit code %d", activity,
                WEXITSTATUS(status));
    else
        rb_fail(failure, RB_CAUSE_CRASH, "%s died of signal %d (%s)%s", activity, WTERMSIG(status),
                strsignal(WTERMSIG(status)), address_text(&process->crash));
    failure->error.backtrace =
        process->traceback != NULL ? process->traceback : rb_backtrace_text(&process->crash);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
        process->refused = "processor time (ulimit -t)";
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL &&
        rb_memory_kills() > memory_kills_at_start())
        process->refused = "memory, and the kernel killed it";
    return false;
}

/* Escapes the entry so that it stays on one line of the list. host/code_paths.c refuses it later if
 * it is not a valid name. */
static const char *path_entry(const char *text) {
    return *text != '\0' ? rb_printable(text) : " ";
}

bool rb_process_await(struct rb_process *process, double timeout, const char *activity,
                      struct rb_reply *reply, struct rb_failure *failure) {
    while (has_message(process, timeout)) {
        if (!rb_receive(process->channel, reply, sizeof *reply))
            return explain_death(process, activity, failure);
        reply->text[sizeof reply->text - 1] = '\0';
        if (reply->kind == RB_NOTICE_LIMIT)
            process->refused = rb_intern(reply->text);
        else if (reply->kind == RB_NOTICE_TRACE)
            process->traceback = rb_joined(process->traceback, "\n", rb_intern(reply->text));
        else if (reply->kind == RB_NOTICE_CRASH)
            rb_receive(process->channel, &process->crash, sizeof process->crash);
        else if (reply->kind == RB_NOTICE_CODE)
            rb_code_receive(process->code, process->channel);
        else if (reply->kind == RB_NOTICE_PATH)
            process->paths = rb_joined(process->paths, "\n", path_entry(reply->text));
        else if (reply->kind != RB_NOTICE_ALIVE && reply->kind != RB_NOTICE_GREETING)
            return true;
    }
    end_process(process);
    return rb_fail(failure, RB_CAUSE_HANG, "%s did not return within %.3g s", activity, timeout);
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
    const struct rb_cpu_set cpus = rb_own_affinity();
    if (process->pid != 0)
        rb_set_affinity(process->pid, &cpus);
}
