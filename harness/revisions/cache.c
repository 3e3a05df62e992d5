/* A command's folder of builds, and the process that removes it and stops a running build however
 * the command ends. */
#include "revisions/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "base/text.h"

/* For a build tool to pass SIGTERM on to jobs in process groups of their own, as ninja's are. */
enum { GRACE_MICROSECONDS = 300000 };

#define ENTRY_SUFFIX ".build"
#define IN_USE "in-use" /* In a command's folder, and locked while it runs. */

/* There is one for the process, since its signal handlers need it. */
static struct {
    const char *builds, *own; /* The folder of all commands, and this one's in it. */
    guint64 kept;             /* The number of commands whose builds stay. */
    pid_t owner, janitor;
    int socket; /* To the janitor. */
} cache;

static const char *inside(const char *folder, const char *name) {
    return rb_joined(folder, "/", name);
}

static bool cannot_use(const char *path, GError **error) {
    return rb_system_failure(error, "cannot use %s: %s; RNNBENCH_CACHE names another folder", path,
                             g_strerror(errno));
}

/* The open file that holds the lock, or -1. */
static int lock(const char *path, int operation) {
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || TEMP_FAILURE_RETRY(flock(file, operation)) == 0)
        return file;
    close(file);
    return -1;
}

/* The names start with the time, so the latest come last. This also removes what was left by a
 * command that was killed together with its janitor. */
static void remove_unused(void) {
    g_auto(GStrv) names = rb_stems_in(cache.builds, (const char *[]){ENTRY_SUFFIX, NULL}, NULL);
    const guint count = g_strv_length(names);
    for (guint i = 0; i + cache.kept < count; i++) {
        if (!g_regex_match_simple("^[0-9a-f]{16}$", names[i], G_REGEX_RAW, 0))
            continue;
        const char *folder = rb_intern_printf("%s/%s" ENTRY_SUFFIX, cache.builds, names[i]);
        /* So that no folder is taken for unused between being made and being locked. */
        const int whole = lock(inside(cache.builds, "lock"), LOCK_EX);
        const int unused = lock(inside(folder, IN_USE), LOCK_EX | LOCK_NB);
        close(whole);
        if (unused >= 0) {
            rb_remove_tree(folder);
            close(unused);
        }
    }
}

static void on_ending_signals(void (*handler)(int)) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction earlier;
        /* Under nohup, say, one stays ignored. */
        if (sigaction(signals[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

/* A process of its own, which learns from the socket's end that the command has ended, even by
 * SIGKILL. */
static G_NORETURN void run_janitor(int socket, int in_use) {
    setsid();
    on_ending_signals(SIG_IGN);
    pid_t group = 0;
    for (pid_t next = 0; TEMP_FAILURE_RETRY(read(socket, &next, sizeof next)) == sizeof next;)
        group = next;
    if (group > 0 && kill(-group, SIGTERM) == 0) {
        g_usleep(GRACE_MICROSECONDS);
        kill(-group, SIGKILL);
    }
    close(in_use);
    remove_unused();
    _exit(0);
}

static void await_janitor(void) {
    if (getpid() != cache.owner)
        return;
    shutdown(cache.socket, SHUT_WR);
    TEMP_FAILURE_RETRY(waitpid(cache.janitor, NULL, 0));
}

static void end_by_signal(int signal) {
    await_janitor();
    (void)raise(signal);
}

static bool start_janitor(int in_use, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (cache.janitor = fork()) < 0)
        return rb_system_failure(error, "cannot start a process: %s", g_strerror(errno));
    close(ends[cache.janitor == 0 ? 0 : 1]);
    if (cache.janitor == 0)
        run_janitor(ends[1], in_use);
    cache.owner = getpid();
    cache.socket = ends[0];
    (void)atexit(await_janitor);
    on_ending_signals(end_by_signal);
    return true;
}

void rb_cache_watch_group(GPid group) {
    (void)send(cache.socket, &group, sizeof group, MSG_NOSIGNAL);
}

static bool read_kept(GError **error) {
    const char *text = g_getenv("RNNBENCH_CACHE_BUILDS");
    return text == NULL || *text == '\0' ||
           g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, &cache.kept, NULL) ||
           rb_bad_input(error, "RNNBENCH_CACHE_BUILDS is a number, not '%s'",
                        rb_excerpt(text).text);
}

/* Without links, as the kernel names the files that a worker has loaded. */
static const char *make_builds_folder(GError **error) {
    const char *named = g_getenv("RNNBENCH_CACHE");
    const char *folder =
        inside(named != NULL && *named != '\0' ? named : inside(g_get_user_cache_dir(), "rnnbench"),
               "builds");
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        cannot_use(folder, error);
        return NULL;
    }
    /* Inside a checkout, the builds would be part of its working tree. */
    const char *ignore = inside(folder, ".gitignore");
    if (!g_file_test(ignore, G_FILE_TEST_EXISTS) && !g_file_set_contents(ignore, "*\n", -1, error))
        return NULL;
    return rb_intern_taking(realpath(folder, NULL));
}

bool rb_cache_open(GError **error) {
    cache.builds = read_kept(error) ? make_builds_folder(error) : NULL;
    if (cache.builds == NULL)
        return false;
    remove_unused();
    const int whole = lock(inside(cache.builds, "lock"), LOCK_EX);
    if (whole < 0)
        return cannot_use(cache.builds, error);
    cache.own = rb_intern_printf("%s/%016" G_GINT64_MODIFIER "x" ENTRY_SUFFIX, cache.builds,
                                 (guint64)g_get_real_time());
    const int in_use = mkdir(cache.own, 0777) == 0 ? lock(inside(cache.own, IN_USE), LOCK_EX) : -1;
    if (in_use < 0)
        cannot_use(cache.own, error);
    close(whole);
    const bool started = in_use >= 0 && start_janitor(in_use, error);
    /* The janitor holds the lock from here on. */
    close(in_use);
    return started;
}

const char *rb_cache_new_folder(GError **error) {
    g_autofree char *folder = g_strconcat(cache.own, "/tree-XXXXXX", NULL);
    if (g_mkdtemp_full(folder, 0777) != NULL)
        return rb_intern(folder);
    cannot_use(cache.own, error);
    return NULL;
}

void rb_cache_release(const char *folder) {
    if (cache.kept == 0)
        rb_remove_tree(folder);
}

const char *rb_cache_keep_log(const char *path, const char *name) {
    const char *kept = inside(cache.builds, name);
    return rename(path, kept) == 0 ? kept : path;
}
