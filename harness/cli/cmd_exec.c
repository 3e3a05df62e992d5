/* The exec command. It runs one case in the user's own process, where a debugger or a profiler
 * sees the plugin: this process becomes the worker, and a thread sends it the requests that the
 * harness would. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "arena/verify.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/statistics.h"
#include "base/units.h"
#include "check/checker.h"
#include "cli/commands.h"
#include "cli/job_setup.h"
#include "cli/variants_setup.h"
#include "host/code_paths.h"
#include "host/emulation.h"
#include "host/loading.h"
#include "host/session.h"

#define DEFAULT_SECONDS 1.0
#define BURST_SECONDS 200e-6

enum { PILOT_CALLS = 16 };

/* The thread that plays the harness's part, in the worker's own process. */
struct driver {
    const rb_job *job;
    uint32_t threads, calls;
    pid_t worker;
    int channel;
};

static bool is_claimed(rb_session *session, const struct rb_problem *problem) {
    const uint64_t missing = rb_features_needed(problem) & ~session->plugin->features;
    g_autofree char *names = rb_features_text(missing);
    return missing == 0 ||
           rb_fail(&session->failure, RB_CAUSE_DECLINED, "it does not claim %s", names);
}

static bool call_and_check(const rb_job *job, rb_session *session, const struct rb_case *c) {
    g_autoptr(GError) error = NULL;
    g_autoptr(rb_checker) checker = rb_checker_new(&job->checks);
    rb_dataset *data = rb_checker_data(checker, c, &error);
    if (data == NULL)
        return rb_fail(&session->failure, RB_CAUSE_HARNESS, "%s", error->message);
    if (!rb_arena_arrange(session->arena, &c->problem, (struct rb_arrangement){0},
                          &session->failure))
        return false;
    rb_arena_load(session->arena, data, RB_FILL_NAN);
    const struct rb_tolerances tolerances =
        rb_tolerances_for(session->plugin, &job->checks.tolerances);
    if (!rb_session_prepare(session) || !rb_session_forward(session) ||
        (c->problem.pass == RB_TRAIN && !rb_session_backward(session)) ||
        !rb_verify_call(session->arena, data, &tolerances, &session->failure))
        return false;
    rb_arena_load(session->arena, data, RB_FILL_NAN);
    return true;
}

/* Short calls come in bursts, so that a profiler sees the kernel and not the clock. A device needs
 * its copies around each call. */
static size_t burst_after(const rb_session *session, const GArray *seconds) {
    if (session->hello.loaded.has_device)
        return 0;
    const double latest_s =
        seconds->len > 0 ? g_array_index(seconds, double, seconds->len - 1) : BURST_SECONDS;
    return (size_t)CLAMP(BURST_SECONDS / latest_s, 1, RB_MOST_CALLS);
}

/* Gives the calls that it made, or 0 after a failure. `seconds` gets the mean of each burst. */
static size_t keep_calling(rb_session *session, size_t calls, GArray *seconds) {
    double left_s = calls == 0 ? DEFAULT_SECONDS : INFINITY;
    const size_t wanted = calls == 0 ? SIZE_MAX : calls;
    size_t made = 0;
    while (left_s > 0 && made < wanted) {
        const size_t burst = MIN(burst_after(session, seconds), wanted - made),
                     each = MAX(burst, 1);
        const size_t most = made == 0 ? PILOT_CALLS : RB_MOST_CALLS;
        struct rb_round_totals totals;
        rb_session_begin_round(session,
                               &(struct rb_round){.calls = MIN((wanted - made) / each, most),
                                                  .most_seconds = left_s,
                                                  .burst = burst});
        g_autoptr(GArray) times = rb_session_finish_round(session, &totals);
        if (times == NULL)
            return 0;
        for (size_t i = 0; i < times->len; i++)
            g_array_append_val(seconds, g_array_index(times, struct rb_call_time, i).total_s);
        made += times->len * each;
        left_s -= totals.wall_s;
    }
    return made;
}

static enum rb_exit explain(const char *label, const struct rb_failure *failure) {
    const struct rb_error_record *error = &failure->error;
    fprintf(stderr, "%s: %s\n", label, error->message);
    if (error->backtrace != NULL)
        fprintf(stderr, "%s\n", error->backtrace);
    switch (failure->cause) {
    case RB_CAUSE_HARNESS:
        return RB_EXIT_HARNESS;
    case RB_CAUSE_NOT_A_PLUGIN:
        return RB_EXIT_USAGE;
    case RB_CAUSE_DECLINED:
        return RB_EXIT_NO_VERDICT;
    default:
        return RB_EXIT_WRONG;
    }
}

static enum rb_exit run_case(const struct driver *driver) {
    const struct rb_case *c = &g_array_index(driver->job->cases, struct rb_case, 0);
    struct rb_plugin plugin = *rb_plugin_at(driver->job->plugins, 0);
    /* There is no deadline, since the user may stop at a breakpoint. */
    plugin.load_timeout = INFINITY;
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_auto(rb_session) session = rb_session_for(&plugin, arena, RB_FOR_TIMING, driver->threads);
    session.timeout = INFINITY;
    session.guards.inputs = session.guards.bounds = true;
    if (!rb_session_join(&session, driver->worker, driver->channel))
        return explain(plugin.label, &session.failure);
    rb_take_declarations(&plugin, &session.hello);
    plugin.listed_paths = session.process.paths;
    if (!plugin.names_code_path)
        (void)rb_choose_code_path(&plugin, NULL);
    const char *conflict = rb_approximation_conflict(plugin.approximation, plugin.features);
    if (conflict != NULL) {
        rb_fail(&session.failure, RB_CAUSE_NOT_A_PLUGIN, "in what it declares, %s", conflict);
        return explain(plugin.label, &session.failure);
    }

    g_autoptr(GArray) seconds = g_array_new(FALSE, FALSE, sizeof(double));
    const size_t calls =
        is_claimed(&session, &c->problem) && call_and_check(driver->job, &session, c)
            ? keep_calling(&session, driver->calls, seconds)
            : 0;
    if (calls == 0 || !rb_session_close(&session, &(struct rb_closing_report){0}))
        return explain(plugin.label, &session.failure);
    printf("%s: the values are right; the median of %zu further calls is %s\n", plugin.label, calls,
           rb_format_seconds(rb_median((double *)seconds->data, seconds->len)).text);
    return RB_EXIT_OK;
}

static void *drive(void *pointer) {
    const struct driver *driver = pointer;
    const struct rb_request request = {.op = RB_OP_EXIT, .exit_code = (int)run_case(driver)};
    (void)fflush(stdout);
    rb_send(driver->channel, &request, sizeof request);
    return NULL;
}

static void move_descriptor(int descriptor, int number) {
    if (descriptor != number) {
        dup2(descriptor, number);
        close(descriptor);
    }
}

/* Serves as the worker while a second thread sends the requests. There is thus only one process,
 * and valgrind needs no flag to follow it. */
static enum rb_exit serve_here(struct driver *driver, rb_command *command, GError **error) {
    g_autofree char *path = rb_tree_path(RB_WORKER_LIBRARY);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library != NULL ? dlsym(library, "rb_worker_main") : NULL;
    if (symbol == NULL) {
        (void)rb_system_failure(error, "%s", dlerror());
        return RB_EXIT_HARNESS;
    }
    int (*worker_main)(char *const *words);
    memcpy(&worker_main, &symbol, sizeof worker_main);
    environ = g_steal_pointer(&command->environment);
    GThread *thread = g_thread_new("driver", drive, driver);
    const int code = worker_main(command->words + 1);
    g_thread_join(thread);
    return (enum rb_exit)code;
}

static enum rb_exit become_worker(struct driver *driver, const rb_command *command,
                                  GError **error) {
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(RB_CHANNEL_FD);
        /* If the worker crashes, the shell or the debugger says so. */
        drive(driver);
        _exit(0);
    }
    if (child > 0) {
        if (command->library != NULL) /* NOLINTNEXTLINE(android-cloexec-open) */
            move_descriptor(open(command->library, O_RDONLY), RB_LIBRARY_FD);
        execvpe(command->words[0], command->words, command->environment);
    }
    (void)rb_system_failure(error, "cannot start %s: %s", command->words[0], g_strerror(errno));
    return RB_EXIT_HARNESS;
}

/* Whether any setting is for the dynamic loader, which reads them only when a program starts. */
static bool steers_loader(const GPtrArray *settings) {
    for (size_t i = 0; i < settings->len; i++)
        if (g_str_has_prefix(settings->pdata[i], "LD_"))
            return true;
    return false;
}

/* Runs the job's one case on its one plugin: a call that is checked, then `calls` more, or with 0
 * as many as take a second. If the plugin needs another program, this process executes it. */
static enum rb_exit execute_job(const rb_job *job, uint32_t calls, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) {
        (void)rb_system_failure(error, "cannot open a channel: %s", g_strerror(errno));
        return RB_EXIT_HARNESS;
    }
    struct driver driver = {job, g_array_index(job->threads, uint32_t, 0), calls, getpid(),
                            fcntl(ends[0], F_DUPFD_CLOEXEC, RB_LIBRARY_FD + 1)};
    close(ends[0]);
    move_descriptor(ends[1], RB_CHANNEL_FD);

    const struct rb_plugin *plugin = rb_plugin_at(job->plugins, 0);
    g_auto(rb_command) command = rb_worker_command(plugin, driver.threads, false, RB_FOREGROUND);
    return command.library != NULL || steers_loader(plugin->env) || plugin->path_variables != NULL
               ? become_worker(&driver, &command, error)
               : serve_here(&driver, &command, error);
}

static bool has_one_of_each(const rb_job *job, GError **error) {
    if (job->cases->len != 1)
        return rb_bad_input(error, "exec runs one case, and these are %u", job->cases->len);
    return job->threads->len == 1 || rb_bad_input(error, "exec takes one number of threads");
}

/* A debugger is to see the only load of the plugin, unless a named path has to be looked up. */
static bool find_code_path(const rb_job *job, GError **error) {
    struct rb_plugin *plugin = rb_plugin_at(job->plugins, 0);
    return plugin->names_code_path ? rb_plugins_load(job->plugins, 0, 0, error)
                                   : rb_find_worker(plugin, error);
}

enum rb_exit rb_command_exec(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    if (g_strv_length(settings->arguments) < 2) {
        (void)rb_bad_input(error, "exec needs an implementation and a case");
        return RB_EXIT_USAGE;
    }
    job->plugins = rb_plugins_find((const char *[]){settings->arguments[0], NULL}, error);
    if (job->plugins == NULL || !rb_may_emulate(settings, error) ||
        !rb_give_plugins_settings(settings, error) ||
        !rb_load_job_cases(settings, settings->arguments + 1, error) ||
        !has_one_of_each(job, error) || !find_code_path(job, error))
        return RB_EXIT_USAGE;
    return execute_job(job, settings->calls, error);
}
