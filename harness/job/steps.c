#include "job/steps.h"

#include <stdio.h>

#include "analyze/commit_words.h"
#include "analyze/revision_names.h"
#include "base/error.h"
#include "base/text.h"
#include "job/run_record.h"
#include "job/schedule.h"

static rb_build *build_of(const rb_stepper *stepper, const char *commit, GError **error) {
    struct rb_revision revision;
    return rb_resolve(&stepper->project->repository, commit, &revision, error)
               ? rb_build_commit(stepper->project, revision, error)
               : NULL;
}

static const char *obstacle_in(const rb_project *project, const rb_build *build) {
    if (build->failure != NULL)
        return rb_intern_printf("does not build: %s", build->failure);
    return build->plugin == NULL ? rb_lacks_plugin(project, build) : NULL;
}

static bool is_among(const struct rb_case *c, const GPtrArray *comparisons) {
    const char *id = rb_intern_taking(rb_case_id(c));
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        if (comparison->case_id == id && comparison->file_digest == c->file_digest)
            return true;
    }
    return false;
}

static GArray *take_comparisons(rb_results *results, const GArray *plugins) {
    GArray *comparisons = g_array_ref(results->comparisons);
    for (guint i = 0; i < comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(comparisons, struct rb_comparison_record, i);
        comparison->run = NULL;
        comparison->baseline.impl = rb_plugin_at(plugins, 0)->revision.commit;
        comparison->candidate.impl = rb_plugin_at(plugins, 1)->revision.commit;
        rb_side_record_clear(&comparison->baseline);
        rb_side_record_clear(&comparison->candidate);
    }
    return comparisons;
}

static GArray *compare(const rb_job *whole, struct rb_step step, GError **error) {
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
    for (size_t i = 0; i < whole->cases->len; i++)
        if (step.cases == NULL || is_among(rb_job_case(whole, i), step.cases))
            g_array_append_vals(cases, rb_job_case(whole, i), 1);
    rb_job job = *whole;
    job.cases = cases;
    job.out = NULL;
    job.out_mode = RB_OPEN_NEW;
    job.is_step = true;
    job.most_launches = step.most_launches;
    job.gate.allow_fixed = true;
    job.checks.no_shrinking = true;
    if (step.metrics != 0)
        job.gate.metrics = step.metrics;
    if (step.values_only)
        job.checks.checks = RB_VALUES_ONLY;
    g_autoptr(rb_results) results = rb_job_run(&job, error);
    return results != NULL ? take_comparisons(results, job.plugins) : NULL;
}

/* Sets the obstacle, or else makes the builds the job's sides. */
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
                  struct rb_step step, struct rb_step_outcome *outcome, GError **error) {
    *outcome = (struct rb_step_outcome){0};
    g_autoptr(rb_build) a = build_of(stepper, baseline, error);
    g_autoptr(rb_build) b = a != NULL ? build_of(stepper, candidate, error) : NULL;
    if (b == NULL || !prepare(stepper, a, b, &outcome->obstacle, error))
        return false;
    if (outcome->obstacle != NULL)
        return true;
    outcome->comparisons = compare(stepper->job, step, error);
    return outcome->comparisons != NULL;
}

bool rb_describe_steps(const rb_stepper *stepper, struct rb_run_record *run, GError **error) {
    if (!rb_use_builds(stepper->job, stepper->project, stepper->anchor, stepper->anchor,
                       stepper->loader, error))
        return false;
    *run = rb_describe_sweep(stepper->job);
    run->planned = 0;
    g_array_set_size(run->impls, 1);
    return true;
}

bool rb_warn_of_same_code(const rb_stepper *stepper, const char *commit, GError **error) {
    g_autoptr(rb_build) build = build_of(stepper, commit, error);
    const char *obstacle = NULL;
    if (build == NULL || !prepare(stepper, stepper->anchor, build, &obstacle, error))
        return false;
    const char *doubt = obstacle == NULL ? rb_doubt_about_builds(stepper->job, stepper->project,
                                                                 stepper->anchor, build)
                                         : NULL;
    if (doubt != NULL)
        fprintf(stderr, "warning: at %s and %s, %s\n", rb_revision_name(&stepper->anchor->revision),
                rb_revision_name(&build->revision), doubt);
    return true;
}

void rb_show_step(const struct rb_commit_record *commit) {
    fprintf(
        stderr, "%s: %s\n", rb_revision_title(&commit->revision),
        rb_printable(rb_joined(rb_change_against_anchor(commit), ", ", rb_commit_note(commit))));
}
