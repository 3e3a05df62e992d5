/* The bisect and history commands. */
#include "base/error.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "cli/repository_setup.h"
#include "commits/bisect.h"
#include "commits/history.h"
#include "pictures/plot.h"

typedef bool tracker(const rb_stepper *stepper, const char *last, rb_recorder *recorder,
                     GError **error);

static rb_build *build_anchor(rb_settings *settings, const rb_project *project,
                              const char *first_name, const char *last_name,
                              struct rb_revision *last, GError **error) {
    const struct rb_repository *repository = &project->repository;
    struct rb_revision first;
    if (!rb_resolve(repository, first_name, &first, error) ||
        !rb_resolve(repository, last_name, last, error) ||
        !rb_require_ancestor(repository, &first, last, error))
        return NULL;
    if (first.commit == last->commit) {
        (void)rb_bad_input(error, "%s and %s are the same commit", first_name, last_name);
        return NULL;
    }
    if (!rb_prepare_for_builds(settings, project, error))
        return NULL;
    g_autoptr(rb_build) anchor = rb_build_commit(project, first, error);
    if (anchor == NULL || !rb_require_built(anchor, error))
        return NULL;
    if (anchor->plugin != NULL)
        return g_steal_pointer(&anchor);
    (void)rb_bad_input(error, "%s", rb_lacks_plugin(project, anchor));
    return NULL;
}

/* Makes the path canonical, so that "./k.so" equals "k.so". */
static const char *plain_path(const char *path) {
    return path != NULL ? rb_intern_taking(g_canonicalize_filename(path, NULL)) : NULL;
}

/* A result file records --build and --plugin only in its command line, so that is parsed. */
static bool builds_alike(const rb_settings *settings, const char *command) {
    g_auto(GStrv) words = NULL;
    g_auto(rb_settings) earlier = rb_default_settings(settings->verb);
    return command != NULL && g_shell_parse_argv(command, NULL, &words, NULL) && words[1] != NULL &&
           rb_parse_command_line(&earlier, words + 1, NULL, NULL) &&
           earlier.build == settings->build &&
           plain_path(earlier.plugin) == plain_path(settings->plugin);
}

/* A history goes on in its file, as does a bisection with --resume. One from another anchor, say,
 * is refused later. */
static bool read_earlier(rb_settings *settings, rb_results *results, GError **error) {
    rb_job *job = &settings->job;
    if (settings->verb == RB_VERB_HISTORY && job->out != NULL && !settings->overwrite)
        job->out_mode = RB_OPEN_APPEND;
    if (job->out_mode != RB_OPEN_APPEND || !g_file_test(job->out, G_FILE_TEST_IS_REGULAR))
        return true;
    if (!rb_results_read(results, job->out, error))
        return false;
    const GPtrArray *runs = results->runs;
    const struct rb_run_record *last = runs->len > 0 ? runs->pdata[runs->len - 1] : NULL;
    return last == NULL || last->verb != job->verb || builds_alike(settings, last->command) ||
           rb_bad_input(error,
                        "cannot extend %s: its --build or --plugin differs, and with them what is "
                        "measured. It was written by: %s",
                        job->out, rb_printable(last->command));
}

static enum rb_exit track(rb_settings *settings, tracker *run, const char *first_name,
                          const char *last_name, char *const *case_words, GError **error) {
    g_auto(rb_recorder) recorder = {.results = rb_results_new()};
    if (!rb_configure_job(settings, RB_TASK_COMPARE, error) ||
        !rb_load_job_cases(settings, case_words, error) || !rb_load_job_corners(settings, error) ||
        !rb_outputs_are_distinct(settings, error) ||
        !read_earlier(settings, recorder.results, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_project) project = rb_open_project(settings, error);
    struct rb_revision last;
    g_autoptr(rb_build) anchor =
        project != NULL ? build_anchor(settings, project, first_name, last_name, &last, error)
                        : NULL;
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)rb_build_free);
    const rb_stepper stepper = {&settings->job, project, rb_loader_for(settings), anchor, builds};
    if (anchor == NULL || !run(&stepper, last.commit, &recorder, error) ||
        !rb_write_job_reports(settings, recorder.results, error))
        return RB_EXIT_HARNESS;

    g_autoptr(rb_overview) overview =
        rb_overview_new(recorder.results, (struct rb_overview_options){0});
    if (settings->out != NULL && !rb_plot(overview, settings->out, &(size_t){0}, error))
        return RB_EXIT_HARNESS;
    return overview->summary.exit;
}

enum rb_exit rb_command_bisect(rb_settings *settings, GError **error) {
    char **words = settings->arguments;
    if (g_strv_length(words) >= 2)
        return track(settings, rb_bisect, words[0], words[1], words + 2, error);
    (void)rb_bad_input(error, "name a good commit, a bad one, and the cases");
    return RB_EXIT_USAGE;
}

enum rb_exit rb_command_history(rb_settings *settings, GError **error) {
    char **words = settings->arguments;
    g_auto(GStrv) ends = g_strsplit(words[0] != NULL ? words[0] : "", "..", -1);
    if (g_strv_length(ends) == 2 && *ends[0] != '\0' && *ends[1] != '.')
        return track(settings, rb_track_history, ends[0], *ends[1] != '\0' ? ends[1] : "HEAD",
                     words + 1, error);
    (void)rb_bad_input(error, "name the commits as A..B, such as v1.0..main, and then the cases");
    return RB_EXIT_USAGE;
}
