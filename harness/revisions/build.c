#include "revisions/build.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyze/revision_names.h"
#include "base/error.h"
#include "base/text.h"
#include "pool/machine.h"
#include "revisions/checkout.h"
#include "revisions/git.h"
#include "revisions/working_tree.h"

enum { LOG_LINES_SHOWN = 40, LONGEST_LOG_LINE = 500 };

/* What a build depends on beside its sources and its command, as far as that can be known. A cached
 * side that another compiler had built would be no fair match for a new one. */
static const char *toolchain(void) {
    static const char *const variables[] = {"PATH",    "CC",        "CXX",
                                            "CFLAGS",  "CXXFLAGS",  "CPPFLAGS",
                                            "LDFLAGS", "RUSTFLAGS", "PKG_CONFIG_PATH"};
    static const char *text;
    if (text != NULL)
        return text;
    g_autofree char *versions = NULL;
    (void)g_spawn_command_line_sync("sh -c '(${CC:-cc} --version; ${CXX:-c++} --version) 2>&1'",
                                    &versions, NULL, NULL, NULL);
    text = rb_joined(rb_joined(RB_VERSION, "\n", rb_describe_machine().cpu), "\n", versions);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        text = rb_joined(text, "\n", rb_joined(variables[i], "=", g_getenv(variables[i])));
    return text;
}

static void end_with_parent(void *unused G_GNUC_UNUSED) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* It stays in our process group, so Ctrl-C reaches it. */
static bool run_command(const char *command, const char *folder, rb_build *build, GError **error) {
    build->log = rb_joined(build->entry->folder, "/", "log");
    fprintf(stderr, "building %s (log: %s)\n", rb_revision_title(&build->revision), build->log);
    unlink(build->log);
    const int log = open(build->log, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (log < 0)
        return rb_system_failure(error, "cannot write %s: %s", build->log, g_strerror(errno));
    g_auto(GStrv) environment = g_environ_setenv(rb_environment_outside_git(), "PWD", folder, TRUE);
    GPid child = 0;
    const bool started = g_spawn_async_with_fds(folder, (char **)RB_WORDS("/bin/sh", "-c", command),
                                                environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                                end_with_parent, NULL, &child, -1, log, log, error);
    close(log);
    int status = 0;
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (status == 0)
        return started;
    if (WIFSIGNALED(status))
        return rb_bad_input(error, "the build died of signal %d", WTERMSIG(status));
    return rb_bad_input(error, "the build exited with %d", WEXITSTATUS(status));
}

struct order {
    const rb_project *project;
    rb_build *build;
};

static bool make_tree(const char *tree, void *context, GError **error) {
    const rb_project *project = ((struct order *)context)->project;
    rb_build *build = ((struct order *)context)->build;
    const struct rb_repository *repository = &project->repository;
    const char *commit = build->revision.commit;
    const bool written = build->revision.dirty
                             ? rb_check_out_no_files(repository, commit, tree, error) &&
                                   rb_copy_working_tree(repository, project->left_out, tree, error)
                             : rb_check_out(repository, commit, tree, error);
    /* A revision from before that folder has no plugin either. */
    const char *folder = rb_intern_taking(g_canonicalize_filename(repository->prefix, tree));
    return written && (project->command == NULL || !g_file_test(folder, G_FILE_TEST_IS_DIR) ||
                       run_command(project->command, folder, build, error));
}

static rb_build *build_aside(const rb_project *project, struct rb_revision revision,
                             const char *changes, GError **error) {
    g_autoptr(rb_build) build = g_new0(rb_build, 1);
    g_autofree char *key = g_strjoin("\n", revision.commit, changes, project->repository.prefix,
                                     toolchain(), project->command, NULL);
    build->revision = revision;
    build->entry = rb_cache_open(key, error);
    if (build->entry == NULL)
        return NULL;
    g_autoptr(GError) cause = NULL;
    build->tree = rb_cache_fill(build->entry, make_tree, &(struct order){project, build}, &cause);
    if (g_error_matches(cause, RB_ERROR, RB_ERROR_INPUT)) {
        build->failure = rb_intern(cause->message);
    } else if (cause != NULL) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    } else {
        const char *plugin = rb_joined(build->tree, "/", project->plugin);
        build->plugin = g_file_test(plugin, G_FILE_TEST_IS_REGULAR) ? plugin : NULL;
    }
    return g_steal_pointer(&build);
}

rb_build *rb_build_commit(const rb_project *project, struct rb_revision revision, GError **error) {
    return build_aside(project, revision, "", error);
}

rb_build *rb_build_working_tree(const rb_project *project, GError **error) {
    struct rb_revision head;
    if (!rb_resolve(&project->repository, "HEAD", &head, error))
        return NULL;
    const char *changes = rb_working_tree_changes(&project->repository, project->left_out, error);
    if (changes == NULL)
        return NULL;
    head.dirty = *changes != '\0';
    return build_aside(project, head, changes, error);
}

void rb_build_free(rb_build *build) {
    g_clear_pointer(&build->entry, rb_cache_close);
    g_free(build);
}

static void show_end_of(const char *log) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(log, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    const guint count = g_strv_length(lines);
    for (guint i = count - MIN(count, LOG_LINES_SHOWN); i < count; i++)
        fprintf(stderr, "  %s\n",
                rb_shortened(rb_printable(g_strdelimit(lines[i], "\t\r", ' ')), LONGEST_LOG_LINE));
}

bool rb_require_built(const rb_build *build, GError **error) {
    if (build->failure == NULL)
        return true;
    if (build->log != NULL)
        show_end_of(build->log);
    return rb_bad_input(error, "cannot build %s: %s", rb_revision_title(&build->revision),
                        build->log != NULL
                            ? rb_intern_printf("%s; its log is %s", build->failure, build->log)
                            : build->failure);
}
