#include "job/timing.h"

#include "analyze/evidence.h"
#include "analyze/verdict.h"
#include "base/clock.h"
#include "check/reproduce.h"
#include "job/admission.h"
#include "job/timed_record.h"
#include "timing/abreast.h"

/* Seconds for each implementation. */
#define RUN_BUDGET 0.5
/* The fewest are taken whatever the budget. */
enum { FEWEST_RUN_LAUNCHES = 4, MOST_RUN_LAUNCHES = 12 };

/* A wrong result has no time. */
static void record_failure(const rb_job *job, const struct rb_case *c,
                           const struct rb_contender *contender, struct rb_result_record *result) {
    struct rb_error_record error = contender->failure.error;
    error.check = rb_intern("timed");
    error.reproduce =
        rb_reproducer("run", &job->checks, contender->sessions[0].plugin, result->threads, 0, c);
    rb_time_record_clear(&result->time);
    *result = (struct rb_result_record){
        .case_id = result->case_id,
        .name = result->name,
        .file = result->file,
        .file_digest = result->file_digest,
        .impl = result->impl,
        .threads = result->threads,
        .status = rb_failure_outcome(&contender->failure),
        .reason = rb_intern_printf("%s: %s", error.check, error.message),
        .checks = result->checks,
        .errors = g_array_append_val(g_array_new(FALSE, FALSE, sizeof error), error),
        .error_share = result->error_share,
        .accuracy = result->accuracy,
        .warnings = result->warnings,
    };
}

static struct rb_result_record *result_of(const rb_job *job, const struct rb_contender *contender,
                                          struct rb_result_record *results) {
    return &results[contender->sessions[0].plugin - rb_plugin_at(job->plugins, 0)];
}

static void record_measurement(const rb_job *job, const struct rb_case *c,
                               const rb_measurement *measurement,
                               struct rb_result_record *results) {
    for (size_t i = 0; i < measurement->contenders->len; i++) {
        const struct rb_contender *contender = rb_contender_at(measurement, i);
        struct rb_result_record *result = result_of(job, contender, results);
        if (rb_contender_is_in(contender))
            rb_record_timing(measurement, contender, result);
        else if (result->status == RB_PASS)
            record_failure(job, c, contender, result);
    }
}

static void judge(struct rb_comparison_record *comparison, const struct rb_result_record *results) {
    rb_set_sides(comparison, &results[0], &results[1]);
    rb_judge_paired(comparison);
    rb_explain_sides(comparison, results[0].reason, results[1].reason);
}

static double mean_over_median(const struct rb_contender *contender) {
    const GArray *means = contender->series[RB_SERIES_MEAN];
    const GArray *rounds = contender->series[RB_SERIES_ROUND];
    return rb_mean((const double *)means->data, means->len) /
           rb_quantile((const double *)rounds->data, rounds->len, 0.5);
}

static bool candidate_stalls(const rb_measurement *measurement, double threshold) {
    return mean_over_median(rb_contender_at(measurement, 1)) >
           mean_over_median(rb_contender_at(measurement, 0)) * (1 + threshold);
}

/* Kernels with threads, instances or a device have the machine to themselves at all times. */
static bool may_launch_abreast(const rb_job *job, const struct rb_case *c,
                               const rb_measurement *measurement) {
    return rb_has_room_for_two(job, c) && measurement->conditions.threads == 1 &&
           job->timing.instances <= 1 && !rb_plugin_at(job->plugins, 0)->has_device &&
           !rb_plugin_at(job->plugins, 1)->has_device;
}

/* Whether the next launch may be the last. */
static bool is_before_a_look(const struct rb_budget *budget,
                             const struct rb_comparison_record *comparison, size_t launches) {
    return rb_is_look(comparison, launches + 1) || rb_budget_ends_at(budget, launches + 1);
}

static bool launch(rb_measurement *measurement, rb_abreast *abreast, GError **error) {
    size_t cpus[2];
    return abreast != NULL && rb_find_two_cores(measurement, cpus)
               ? rb_launch_abreast(abreast, cpus, error)
               : rb_measurement_launch(measurement, error);
}

/* The first launch is long, and so are the others for as long as the candidate stalls. */
static bool sample_to_verdict(const rb_job *job, struct rb_budget *budget, const struct rb_case *c,
                              rb_measurement *measurement, struct rb_result_record *results,
                              struct rb_comparison_record *comparison, GError **error) {
    const double start = rb_now();
    comparison->first_look = RB_FIRST_LOOK;
    measurement->next_length = RB_LONG_LAUNCH;
    g_autoptr(rb_abreast) abreast =
        may_launch_abreast(job, c, measurement) ? rb_abreast_new(measurement) : NULL;
    for (bool undecided = true; undecided;) {
        if (!launch(measurement,
                    is_before_a_look(budget, comparison, measurement->launches) ? NULL : abreast,
                    error))
            return false;
        measurement->next_pace =
            rb_pace_for(rb_contender_at(measurement, 0), measurement->paces, comparison->threshold);
        const bool is_suspect = comparison->ratio.value > 1 + comparison->threshold;
        const bool last =
            rb_contenders_in(measurement) < 2 ||
            rb_budget_is_spent(budget, is_suspect, measurement->launches, rb_now() - start);
        if (!last && measurement->next_length == RB_LONG_LAUNCH &&
            !candidate_stalls(measurement, comparison->threshold))
            measurement->next_length = RB_USUAL_LAUNCH;
        if (last || rb_is_look(comparison, measurement->launches)) {
            record_measurement(job, c, measurement, results);
            judge(comparison, results);
            undecided = !last && rb_needs_more_launches(comparison);
            measurement->is_still_open = undecided;
            const struct rb_metric_record *mean =
                rb_judged(comparison, &rb_metrics[RB_METRIC_MEAN]);
            if (mean == NULL || !mean->unsettled)
                measurement->next_length = RB_BRIEF_LAUNCH;
            else if (measurement->next_length == RB_BRIEF_LAUNCH)
                measurement->next_length = RB_USUAL_LAUNCH;
        }
    }
    rb_budget_charge(budget, rb_now() - start);
    return true;
}

static bool sample(const rb_job *job, rb_measurement *measurement, GError **error) {
    const double deadline =
        rb_now() +
        (job->timing.budget > 0 ? job->timing.budget : RUN_BUDGET * measurement->contenders->len);
    while (rb_contenders_in(measurement) > 0 &&
           (measurement->launches < FEWEST_RUN_LAUNCHES ||
            (rb_now() < deadline &&
             (job->timing.budget > 0 || measurement->launches < MOST_RUN_LAUNCHES))))
        if (!rb_measurement_launch(measurement, error))
            return false;
    return true;
}

static struct rb_conditions conditions_for(const rb_job *job, const struct rb_case *c,
                                           uint32_t threads) {
    const rb_check_set checks = job->checks.checks;
    return (struct rb_conditions){
        .threads = threads,
        .settings = job->timing,
        .varying_lengths = c->varying_lengths,
        .compares = job->task == RB_TASK_COMPARE,
        .guards = {.inputs = checks & rb_check_bit(RB_INPUTS),
                   .bounds = checks & rb_check_bit(RB_BOUNDS),
                   .fp_mode = checks & rb_check_bit(RB_FPMODE)},
        .timeout = rb_timeout_for(&job->checks, &c->problem),
    };
}

bool rb_time_case(const rb_job *job, struct rb_budget *budget, rb_checker *checker,
                  const struct rb_case *c, struct rb_result_record *results,
                  struct rb_comparison_record *comparison, GError **error) {
    g_auto(rb_measurement) measurement = rb_measurement_new(
        (struct rb_workload){.problem = c->problem, .tolerances = &job->checks.tolerances},
        conditions_for(job, c, results[0].threads));
    for (size_t i = 0; i < job->plugins->len; i++)
        if (results[i].status == RB_PASS)
            rb_measurement_enter(&measurement, rb_plugin_at(job->plugins, i));
    if (rb_contenders_in(&measurement) < (comparison != NULL ? 2 : 1)) {
        if (comparison != NULL)
            judge(comparison, results);
        return true;
    }

    rb_checker_dismiss(checker);
    measurement.workload.data = rb_checker_data(checker, c, error);
    if (measurement.workload.data == NULL)
        return false;
    measurement.workload.other_data = rb_checker_other_data(checker, c);
    if (comparison != NULL
            ? !sample_to_verdict(job, budget, c, &measurement, results, comparison, error)
            : !sample(job, &measurement, error))
        return false;
    record_measurement(job, c, &measurement, results);
    for (size_t i = 0; i < measurement.contenders->len; i++) {
        const struct rb_contender *contender = rb_contender_at(&measurement, i);
        if (rb_contender_is_in(contender))
            rb_record_warnings(&measurement, contender, result_of(job, contender, results));
    }
    return true;
}
