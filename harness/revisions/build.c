/* Builds one commit, or the working tree, with the user's command, and tells why a build failed. */
#include "revisions/build.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "host/reads.h"
#include "host/search_paths.h"
#include "revisions/cache.h"
#include "revisions/checkout.h"
#include "revisions/git.h"
#include "revisions/local_setup.h"
#include "revisions/working_tree.h"
#include "wording/names.h"

/* With less room than this, the log may lack the message that says so. */
enum { NEARLY_FULL_BYTES = 1 << 20 };
/* A shell exits with this plus the signal that ended its last command. */
enum { SIGNAL_EXIT_BASE = 128 };

/* A process group lets all of a build be stopped at once. In a session of its own, a prompt on the
 * terminal fails, where in a background group it would wait for ever. */
static void start_session(void *unused G_GNUC_UNUSED) {
    rb_cache_watch_group(setsid());
}

static struct rb_origin origin_of(const rb_project *project, const rb_build *build) {
    return (struct rb_origin){.checkout =
                                  rb_intern_taking(realpath(project->repository.root, NULL)),
                              .tree = build->tree};
}

/* Links into the checkout are made to lead to the same place in the tree. */
static bool move_links(const struct rb_origin *origin, GError **error) {
    FTS *walk = fts_open((char *[]){(char *)origin->tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool moved = true;
    for (const FTSENT *entry; moved && walk != NULL && (entry = fts_read(walk)) != NULL;) {
        g_autofree char *target =
            entry->fts_info == FTS_SL ? g_file_read_link(entry->fts_path, NULL) : NULL;
        const char *own = target != NULL ? rb_moved_to_tree(target, origin) : NULL;
        if (own != NULL && !g_str_equal(own, target) &&
            (unlink(entry->fts_path) != 0 || symlink(own, entry->fts_path) != 0))
            moved = rb_system_failure(error, "cannot create %s: %s", entry->fts_path,
                                      g_strerror(errno));
    }
    if (walk != NULL)
        fts_close(walk);
    return moved;
}

/* ccache does not know which files the assembler reads. */
static bool uses_assembler_includes(const char *tree) {
    return rb_git(tree,
                  RB_WORDS("grep", "--no-index", "-qIE", "\\.include[[:space:]]+\\\\?\"", "--",
                           "*.[sSch]", "*.cc", "*.[ch]pp", "*.asm", "*.in", "*.inc"),
                  NULL) != NULL;
}

static GStrv environment_for(const rb_project *project, const rb_build *build, const char *folder) {
    const struct rb_origin origin = origin_of(project, build);
    GStrv environment = rb_environment_for_build(rb_environment_outside_git(), &origin);
    environment = g_environ_setenv(environment, "PWD", folder, TRUE);
    /* With __DATE__, a commit would be other code each day. This is the year 2000. */
    environment = g_environ_setenv(environment, "SOURCE_DATE_EPOCH", "946684800", FALSE);
    /* Every tree has another path, which ccache would otherwise take for other code. */
    environment = g_environ_setenv(environment, "CCACHE_BASEDIR", build->tree, TRUE);
    environment = g_environ_setenv(environment, "CCACHE_NOHASHDIR", "1", TRUE);
    /* Its direct mode overlooks a new header that hides another, and opens no file that it knows.
     */
    environment = g_environ_unsetenv(environment, "CCACHE_DIRECT");
    environment = g_environ_setenv(environment, "CCACHE_NODIRECT", "1", TRUE);
    if (uses_assembler_includes(build->tree))
        environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", TRUE);
    environment = rb_import_from_tree(environment, project, build->tree);
    return rb_observe_reads(environment, rb_log_of_tree(build->tree));
}

/* `status` is as waitpid gives it. */
static bool run_command(const rb_project *project, const char *folder, rb_build *build, int *status,
                        GError **error) {
    build->log = rb_joined(build->tree, "", ".log");
    fprintf(stderr, "building %s (log: %s)\n", rb_revision_title(&build->revision), build->log);
    const int log = open(build->log, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (log < 0)
        return rb_system_failure(error, "cannot write %s: %s", build->log, g_strerror(errno));
    g_auto(GStrv) environment = environment_for(project, build, folder);
    const struct rb_origin origin = origin_of(project, build);
    const char *command = rb_moved_to_tree(project->command, &origin);
    GPid child = 0;
    const bool started = g_spawn_async_with_fds(folder, (char **)RB_WORDS("/bin/sh", "-c", command),
                                                environment, G_SPAWN_DO_NOT_REAP_CHILD,
                                                start_session, NULL, &child, -1, log, log, error);
    close(log);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    rb_cache_watch_group(0);
    return started;
}

/* NULL unless something other than the revision has stopped the build. */
static const char *machine_fault(const rb_build *build, int status) {
    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SIGNAL_EXIT_BASE;
    if (signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
        return rb_intern_printf("it was killed by signal %d", signal);
    struct statvfs disk;
    if (statvfs(build->tree, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < NEARLY_FULL_BYTES)
        return "the disk is full; RNNBENCH_CACHE names another folder";
    return rb_machine_fault_in_log(build->log);
}

static bool make_plugin(const rb_project *project, rb_build *build, GError **error) {
    /* A revision from before that folder has no plugin either. */
    const char *folder =
        rb_intern_taking(g_canonicalize_filename(project->repository.prefix, build->tree));
    const struct rb_origin origin = origin_of(project, build);
    if (!move_links(&origin, error) || !rb_copy_local_settings(project, build->tree, error))
        return false;
    rb_tree_begin_build(build->files);
    int status = 0;
    if (project->command != NULL && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
        !run_command(project, folder, build, &status, error))
        return false;
    const char *plugin = rb_joined(build->tree, "/", project->plugin);
    if (status == 0 && g_file_test(plugin, G_FILE_TEST_IS_REGULAR))
        build->plugin = plugin;
    if (build->plugin != NULL || build->log == NULL)
        return true;

    build->log =
        rb_cache_keep_log(build->log, rb_joined(rb_revision_name(&build->revision), "", ".log"));
    const char *fault = machine_fault(build, status);
    if (fault != NULL)
        return rb_system_failure(error, "the machine stopped the build: %s; its log is %s", fault,
                                 build->log);
    if (WIFSIGNALED(status))
        return rb_bad_input(error, "the build died of signal %d", WTERMSIG(status));
    return status == 0 || rb_bad_input(error, "the build exited with %d", WEXITSTATUS(status));
}

static rb_build *build_once(const rb_project *project, struct rb_revision revision,
                            bool of_working_tree, GError **error) {
    const char *tree = rb_cache_new_folder(error);
    if (tree == NULL)
        return NULL;
    g_autoptr(rb_build) build = g_new(rb_build, 1);
    *build = (rb_build){.revision = revision, .tree = tree, .files = rb_tree_new(tree, error)};
    if (build->files == NULL)
        return NULL;
    g_autoptr(GError) cause = NULL;
    const bool copied = of_working_tree
                            ? rb_copy_working_tree(project, tree, &build->revision.dirty, &cause)
                            : rb_check_out(project->repository.root, revision.commit, tree, &cause);
    /* Even if builds are kept: git-lfs logs a failure there with its environment, credentials and
     * all. */
    if (!copied)
        rb_remove_tree(tree);
    if (copied && make_plugin(project, build, &cause)) {
        rb_tree_end_build(build->files);
        return g_steal_pointer(&build);
    }
    if (!g_error_matches(cause, RB_ERROR, RB_ERROR_INPUT)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                   "cannot build %s: ", rb_revision_title(&build->revision));
        return NULL;
    }
    build->failure = rb_intern(cause->message);
    return g_steal_pointer(&build);
}

static rb_build *build_aside(const rb_project *project, struct rb_revision revision,
                             bool of_working_tree, GError **error) {
    for (;;) {
        rb_build *build = build_once(project, revision, of_working_tree, error);
        if (build == NULL || build->failure != NULL || !rb_learn_local_setup(project, build->files))
            return build;
        rb_build_free(build);
    }
}

bool rb_find_changes(const rb_project *project, bool *dirty, GError **error) {
    const char *tree = rb_cache_new_folder(error);
    if (tree == NULL)
        return false;
    const bool copied = rb_copy_working_tree(project, tree, dirty, error);
    rb_remove_tree(tree);
    return copied;
}

/* An untracked file that a commit's build makes is a product, however old, and not a source. */
static void leave_out_products(const rb_project *project, const rb_tree *tree) {
    g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tree->originals->len; i++)
        g_hash_table_add(originals, tree->originals->pdata[i]);
    for (guint i = 0; i < tree->files->len; i++)
        if (!g_hash_table_contains(originals, tree->files->pdata[i]))
            g_hash_table_add(project->left_out,
                             (char *)rb_intern(rb_path_under(tree->root, tree->files->pdata[i])));
}

rb_build *rb_build_commit(const rb_project *project, struct rb_revision revision, GError **error) {
    rb_build *build = build_aside(project, revision, false, error);
    if (build != NULL && build->failure == NULL)
        leave_out_products(project, build->files);
    return build;
}

/* The user's own build may take a source that git ignores, as by a wildcard, where the copy's does
 * without. Only a build that is offered those sources can show it. */
static bool require_no_ignored_source(const rb_project *project, const rb_build *build,
                                      GError **error) {
    g_autoptr(GPtrArray) sources = rb_ignored_sources(project, build->files);
    if (sources->len == 0)
        return true;
    fprintf(stderr, "git ignores %s, so one more build shows whether --build would take it\n",
            rb_printable(sources->pdata[0]));
    g_autoptr(GPtrArray) offered = g_ptr_array_copy(sources, NULL, NULL);
    g_ptr_array_extend(offered, project->settings_files, NULL, NULL);
    rb_project with_sources = *project;
    with_sources.settings_files = offered;
    g_autoptr(rb_build) trial = build_once(&with_sources, build->revision, true, error);
    if (trial == NULL)
        return false;
    rb_tree_update_reads(trial->files);
    for (guint i = 0; i < sources->len; i++)
        if (rb_tree_has_used(trial->files, rb_joined(trial->tree, "/", sources->pdata[i])))
            return rb_no_verdict(error,
                                 "in your checkout the build reads %s, which git ignores and the "
                                 "copies lack; have --build make it, commit it, or remove it",
                                 rb_printable(sources->pdata[i]));
    return true;
}

rb_build *rb_build_working_tree(const rb_project *project, GError **error) {
    struct rb_revision head;
    if (!rb_resolve(&project->repository, "HEAD", &head, error))
        return NULL;
    g_autoptr(rb_build) build = build_aside(project, head, true, error);
    if (build != NULL && build->plugin != NULL && project->command != NULL &&
        !require_no_ignored_source(project, build, error))
        return NULL;
    return g_steal_pointer(&build);
}

void rb_build_free(rb_build *build) {
    g_clear_pointer(&build->files, rb_tree_free);
    rb_cache_release(rb_log_of_tree(build->tree));
    rb_cache_release(build->tree);
    g_free(build);
}

bool rb_require_built(const rb_build *build, GError **error) {
    if (build->failure == NULL)
        return true;
    if (build->log != NULL)
        rb_show_end_of_log(build->log);
    if (build->log != NULL)
        fputs("note: a build has only its revision's files, even by a path into your checkout\n",
              stderr);
    return rb_bad_input(error, "cannot build %s: %s", rb_revision_title(&build->revision),
                        build->log != NULL
                            ? rb_intern_printf("%s; its log is %s", build->failure, build->log)
                            : build->failure);
}

enum { LINES_SHOWN = 40, LONGEST_LINE = 500 };

/* As the C library, sh, make, gcc, clang and cargo word them. */
#define MACHINE_FAULTS                                                                             \
    "No space left on device|Disk quota exceeded|: Cannot allocate memory"                         \
    "|: out of memory allocating|^LLVM ERROR: out of memory"                                       \
    "|(^|[]:0-9] +)(Killed|Terminated)( signal terminated| {2}|$)"                                 \
    "|terminated with signal (9|15) |\\] Error (137|143)$|signal: (9|15), SIG"
/* A compiler quotes the source, which may hold any of those words. */
#define QUOTED_SOURCE "^ *[0-9]+ \\|"

static GStrv lines_of(const char *path) {
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : "", "\n",
                      -1);
}

static const char *shown(char *line) {
    return rb_shortened(rb_printable(g_strdelimit(line, "\t\r", ' ')), LONGEST_LINE);
}

void rb_show_end_of_log(const char *path) {
    g_auto(GStrv) lines = lines_of(path);
    const guint count = g_strv_length(lines);
    for (guint i = count - MIN(count, LINES_SHOWN); i < count; i++)
        fprintf(stderr, "  %s\n", shown(lines[i]));
}

const char *rb_machine_fault_in_log(const char *path) {
    g_autoptr(GRegex) fault = g_regex_new(MACHINE_FAULTS, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = lines_of(path);
    for (char **line = lines; *line != NULL; line++)
        if (g_regex_match(fault, *line, 0, NULL) &&
            !g_regex_match_simple(QUOTED_SOURCE, *line, G_REGEX_RAW, 0))
            return shown(*line);
    return NULL;
}
