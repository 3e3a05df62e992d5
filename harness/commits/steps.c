/* One step of bisect or history: builds a commit, and compares it with another. */
#include "commits/steps.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "job/code_identity.h"
#include "job/job.h"
#include "job/recorder.h"
#include "job/run.h"
#include "revisions/same_code.h"
#include "store/code.h"
#include "verdict/timeline.h"
#include "wording/names.h"

/* Enough for all the steps of a bisection, whose end goes back to some of them. */
enum { BUILDS_HELD = 20 };

/* A commit is blamed only if it fails twice, and the anchor still builds. Not every fault of the
 * machine shows in a log, and a wrong blame would be stored for good. */
static rb_build *build_or_blame(const rb_stepper *stepper, struct rb_revision revision,
                                GError **error) {
    g_autoptr(rb_build) build = rb_build_commit(stepper->project, revision, error);
    if (build == NULL || build->failure == NULL)
        return g_steal_pointer(&build);
    fprintf(stderr, "%s; making sure that the commit is at fault\n", build->failure);
    g_autoptr(rb_build) control =
        rb_build_commit(stepper->project, stepper->anchor->revision, error);
    g_autoptr(GError) cause = NULL;
    if (control == NULL)
        return NULL;
    if (!rb_require_built(control, &cause)) {
        (void)rb_system_failure(error, "what built before no longer does: %s", cause->message);
        return NULL;
    }
    return rb_build_commit(stepper->project, revision, error);
}

/* Builds the commit unless its build is held already. The stepper owns the result. */
static const rb_build *build_of(const rb_stepper *stepper, const char *commit, GError **error) {
    struct rb_revision revision;
    if (!rb_resolve(&stepper->project->repository, commit, &revision, error))
        return NULL;
    if (revision.commit == stepper->anchor->revision.commit)
        return stepper->anchor;
    GPtrArray *builds = stepper->builds;
    guint index = 0;
    while (index < builds->len &&
           ((const rb_build *)builds->pdata[index])->revision.commit != revision.commit)
        index++;
    rb_build *build = index < builds->len ? g_ptr_array_steal_index(builds, index)
                                          : build_or_blame(stepper, revision, error);
    if (build != NULL)
        g_ptr_array_add(builds, build);
    if (builds->len > BUILDS_HELD)
        g_ptr_array_remove_index(builds, 0);
    return build;
}

static const char *obstacle_in(const rb_project *project, const rb_build *build) {
    if (build->failure != NULL)
        return rb_intern_printf("does not build: %s", build->failure);
    return build->plugin == NULL ? rb_lacks_plugin(project, build) : NULL;
}

/* The cases that these comparisons are about, or all cases if they are NULL. Free them. */
static GArray *cases_among(const GArray *cases, const GPtrArray *comparisons) {
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
    for (size_t i = 0; i < rb_length(cases); i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        const char *id = rb_intern_taking(rb_case_id(c));
        bool wanted = comparisons == NULL;
        for (guint k = 0; !wanted && k < comparisons->len; k++) {
            const struct rb_comparison_record *comparison = comparisons->pdata[k];
            wanted = comparison->case_id == id && comparison->file_digest == c->file_digest;
        }
        if (wanted)
            g_array_append_vals(taken, c, 1);
    }
    return taken;
}

static void label_by_commit(GArray *comparisons, const GArray *plugins) {
    for (guint i = 0; i < comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(comparisons, struct rb_comparison_record, i);
        comparison->run = NULL;
        comparison->baseline.impl = rb_plugin_at(plugins, 0)->revision.commit;
        comparison->candidate.impl = rb_plugin_at(plugins, 1)->revision.commit;
        rb_side_record_clear(&comparison->baseline);
        rb_side_record_clear(&comparison->candidate);
    }
}

/* A copy of the command's job that writes no file. */
static rb_job job_for_step(const rb_job *whole) {
    rb_job job = *whole;
    job.corners = NULL;
    job.out = NULL;
    job.out_mode = RB_OPEN_NEW;
    job.is_step = true;
    job.gate.allow_fixed = true;
    job.checks.no_shrinking = true;
    return job;
}

/* A worker that was killed from outside, as for memory, counts only if that happens again. */
static rb_results *run_job(rb_job *job, GError **error) {
    g_autoptr(rb_results) results = rb_job_run(job, error);
    for (size_t i = 0; results != NULL && i < results->results->len; i++)
        if (rb_was_killed(&g_array_index(results->results, struct rb_result_record, i)))
            return rb_job_run(job, error);
    return g_steal_pointer(&results);
}

static GArray *compare(const rb_job *whole, struct rb_commit_step step, GError **error) {
    g_autoptr(GArray) cases = cases_among(whole->cases, step.cases);
    rb_job job = job_for_step(whole);
    job.cases = cases;
    job.most_launches = step.most_launches;
    job.explains = step.explains;
    if (step.metrics != 0)
        job.gate.metrics = step.metrics;
    if (step.values_only)
        job.checks.checks = RB_VALUES_ONLY;
    g_autoptr(rb_results) results = cases->len > 0 ? run_job(&job, error) : rb_results_new();
    if (results == NULL)
        return NULL;
    if (step.corners != NULL) {
        g_autoptr(GArray) corners = cases_among(step.corners->cases, step.cases);
        if (!rb_compare_corners(job_for_step(whole),
                                (rb_wrong_corners){corners, step.corners->checks},
                                results->comparisons, error))
            return NULL;
    }
    label_by_commit(results->comparisons, job.plugins);
    return g_array_ref(results->comparisons);
}

/* Makes the builds the job's sides, or says in `obstacle` why they cannot be compared. */
static bool prepare(const rb_stepper *stepper, const rb_build *baseline, const rb_build *candidate,
                    const char **obstacle, GError **error) {
    *obstacle = obstacle_in(stepper->project, candidate);
    if (*obstacle == NULL)
        *obstacle = obstacle_in(stepper->project, baseline);
    g_autoptr(GError) cause = NULL;
    if (*obstacle != NULL ||
        rb_use_builds(stepper->job, stepper->project, baseline, candidate, stepper->loader, &cause))
        return true;
    if (!g_error_matches(cause, RB_ERROR, RB_ERROR_INPUT)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_autoptr(GString) message = g_string_new(cause->message);
    g_string_replace(message, rb_joined(candidate->tree, "", "/"), "", 0);
    *obstacle = rb_intern(message->str);
    return true;
}

bool rb_take_step(const rb_stepper *stepper, const char *baseline, const char *candidate,
                  struct rb_commit_step step, struct rb_step_outcome *outcome, GError **error) {
    *outcome = (struct rb_step_outcome){0};
    const rb_build *a = build_of(stepper, baseline, error);
    const rb_build *b = a != NULL ? build_of(stepper, candidate, error) : NULL;
    if (b == NULL || !prepare(stepper, a, b, &outcome->obstacle, error))
        return false;
    if (outcome->obstacle != NULL)
        return true;
    outcome->build_digest = rb_digest_of_build(rb_plugin_at(stepper->job->plugins, 1));
    outcome->comparisons = compare(stepper->job, step, error);
    return outcome->comparisons != NULL;
}

bool rb_find_build_digest(const rb_stepper *stepper, const char *commit, const char **digest,
                          GError **error) {
    const rb_build *build = build_of(stepper, commit, error);
    const char *obstacle = NULL;
    if (build == NULL || !prepare(stepper, stepper->anchor, build, &obstacle, error))
        return false;
    *digest = obstacle == NULL ? rb_digest_of_build(rb_plugin_at(stepper->job->plugins, 1)) : NULL;
    return true;
}

bool rb_check_corners_at(const rb_stepper *stepper, const char *commit, rb_wrong_corners *wrong,
                         GError **error) {
    const rb_build *build = build_of(stepper, commit, error);
    const char *obstacle = NULL;
    return build != NULL && prepare(stepper, stepper->anchor, build, &obstacle, error) &&
           (obstacle != NULL ||
            rb_find_wrong_corners(job_for_step(stepper->job), stepper->job->corners, wrong, error));
}

/* Whether this command may add to the earlier run's file. If the anchor now builds to other code, a
 * bisection may not, while a history measures its commits again. */
static bool continues(const rb_job *job, const struct rb_run_record *run,
                      const struct rb_run_record *earlier, GError **error) {
    if (earlier->sweep != run->sweep || rb_anchor_of(earlier).commit != rb_anchor_of(run).commit)
        return rb_bad_input(error,
                            "cannot extend %s: its first commit, cases, label or flags differ. It "
                            "was written by: %s",
                            job->out, rb_printable(earlier->command));
    const char *changed = rb_difference_of_builds(rb_impl_at(run, 0), rb_impl_at(earlier, 0));
    return changed == NULL || !g_str_equal(job->verb, "bisect") ||
           rb_bad_input(error, "cannot resume %s: its good commit now builds another %s", job->out,
                        rb_printable(changed));
}

bool rb_start_steps(const rb_stepper *stepper, rb_recorder *recorder, GError **error) {
    rb_job *job = stepper->job;
    if (!rb_use_builds(job, stepper->project, stepper->anchor, stepper->anchor, stepper->loader,
                       error))
        return false;
    struct rb_run_record run = rb_describe_sweep(job);
    run.planned = 0;
    g_array_set_size(run.impls, 1);
    bool goes_on = rb_update_code(rb_impl_at(&run, 0), rb_plugin_at(job->plugins, 0), error);
    for (guint i = 0; goes_on && i < recorder->results->runs->len; i++)
        goes_on = continues(job, &run, recorder->results->runs->pdata[i], error);
    if (!goes_on) {
        rb_run_record_clear(&run);
        return false;
    }
    return rb_recorder_start(recorder, job->out, job->out_mode, &run, error);
}

bool rb_warn_of_same_code(const rb_stepper *stepper, const char *commit, GError **error) {
    const rb_build *build = build_of(stepper, commit, error);
    const char *obstacle = NULL;
    if (build == NULL || !prepare(stepper, stepper->anchor, build, &obstacle, error))
        return false;
    const char *warning = obstacle == NULL ? rb_warning_about_builds(stepper->job, stepper->project,
                                                                     stepper->anchor, build)
                                           : NULL;
    if (warning != NULL)
        fprintf(stderr, "warning: at %s and %s, %s\n", rb_revision_name(&stepper->anchor->revision),
                rb_revision_name(&build->revision), warning);
    return true;
}

void rb_show_step(const struct rb_commit_record *commit) {
    fprintf(
        stderr, "%s: %s\n", rb_revision_title(&commit->revision),
        rb_printable(rb_joined(rb_change_against_anchor(commit), ", ", rb_commit_note(commit))));
}
