/* Drives the measurement of one case: to a budget for `run`, to a verdict for a comparison. */
#include "job/timing.h"

#include "base/clock.h"
#include "check/reproduce.h"
#include "host/counters.h"
#include "job/sampling.h"
#include "job/timed_record.h"
#include "verdict/verdict.h"

/* Seconds of launches for each implementation. */
#define RUN_BUDGET 0.5
/* The fewest are taken whatever the budget. */
enum { FEWEST_RUN_LAUNCHES = 4, MOST_RUN_LAUNCHES = 12 };

/* A wrong result has no time. */
static void record_failure(const rb_job *job, const struct rb_case *c,
                           const struct rb_timed_impl *timed_impl,
                           struct rb_result_record *result) {
    struct rb_error_record error = timed_impl->failure.error;
    error.check = rb_intern("timed");
    error.reproduce =
        rb_reproducer("run", &job->checks, timed_impl->sessions[0].plugin, result->threads, 0, c);
    rb_time_record_clear(&result->time);
    *result = (struct rb_result_record){
        .case_id = result->case_id,
        .name = result->name,
        .file = result->file,
        .file_digest = result->file_digest,
        .impl = result->impl,
        .threads = result->threads,
        .status = rb_failure_outcome(&timed_impl->failure),
        .reason = rb_intern_printf("%s: %s", error.check, error.message),
        .checks = result->checks,
        .errors = g_array_append_val(g_array_new(FALSE, FALSE, sizeof error), error),
        .error_share = result->error_share,
        .accuracy = result->accuracy,
        .activations = result->activations,
        .warnings = result->warnings,
    };
}

static struct rb_result_record *result_of(const rb_job *job, const struct rb_timed_impl *timed_impl,
                                          struct rb_result_record *results) {
    return &results[timed_impl->sessions[0].plugin - rb_plugin_at(job->plugins, 0)];
}

/* A comparison ends when one side fails, so the other may not have got that far. */
static bool is_timed(const struct rb_timed_impl *timed_impl) {
    return rb_timed_impl_is_active(timed_impl) && timed_impl->long_runs.means->len > 0 &&
           timed_impl->rounds > 0;
}

static void record_measurement(const rb_job *job, const struct rb_case *c,
                               const rb_measurement *measurement,
                               struct rb_result_record *results) {
    for (size_t i = 0; i < measurement->timed_impls->len; i++) {
        const struct rb_timed_impl *timed_impl = rb_timed_impl_at(measurement, i);
        struct rb_result_record *result = result_of(job, timed_impl, results);
        if (is_timed(timed_impl))
            rb_record_timing(measurement, timed_impl, result);
        else if (!rb_timed_impl_is_active(timed_impl) && result->status == RB_PASS)
            record_failure(job, c, timed_impl, result);
    }
}

static void judge(struct rb_comparison_record *comparison, const struct rb_result_record *results) {
    rb_set_sides(comparison, &results[0], &results[1]);
    rb_judge_paired(comparison);
    rb_explain_sides(comparison, results[0].reason, results[1].reason);
}

/* A comparison while it is sampled. */
struct live_comparison {
    const rb_job *job;
    const struct rb_case *c;
    rb_measurement *measurement;
    struct rb_result_record *results;
    GError **error;
    bool has_failed; /* The harness itself has failed. */
};

static bool take_sample(void *context, enum rb_source source) {
    struct live_comparison *live = context;
    live->has_failed = source == RB_FROM_LONG_RUNS
                           ? !rb_measurement_long_run(live->measurement, live->error)
                           : !rb_measurement_launch(live->measurement, live->error);
    return !live->has_failed && rb_count_active_impls(live->measurement) == 2;
}

static void judge_samples(void *context, struct rb_comparison_record *comparison) {
    const struct live_comparison *live = context;
    record_measurement(live->job, live->c, live->measurement, live->results);
    judge(comparison, live->results);
}

static double seconds_now(void *context) {
    (void)context;
    return rb_now();
}

static bool sample_to_verdict(struct live_comparison live,
                              struct rb_comparison_record *comparison) {
    const struct rb_sampling_hooks hooks = {take_sample, judge_samples, seconds_now, &live};
    const struct rb_budget budget = {live.job->timing.budget, live.job->most_launches};
    if (rb_count_active_impls(live.measurement) < 2 ||
        !rb_sample_to_verdict(&hooks, budget, comparison))
        judge_samples(&live, comparison);
    return !live.has_failed;
}

static bool has_stall_to_confirm(const rb_measurement *measurement) {
    for (size_t i = 0; i < measurement->timed_impls->len; i++) {
        const struct rb_timed_impl *timed_impl = rb_timed_impl_at(measurement, i);
        const GArray *medians = timed_impl->long_runs.medians;
        if (rb_timed_impl_is_active(timed_impl) &&
            rb_long_runs_record(&timed_impl->long_runs, 0).worst_s >
                rb_worst_allowed(rb_median((const double *)medians->data, medians->len)))
            return true;
    }
    return false;
}

/* Samples for `run`. A stall is confirmed as in a gate, so that a gate on the file can trust it. */
static bool sample(const rb_job *job, rb_measurement *measurement, GError **error) {
    const double budget = job->timing.budget, start = rb_now();
    for (size_t runs = 0; runs < RB_RUNS_FOR_WORST ||
                          (runs < RB_RUNS_TO_CONFIRM && has_stall_to_confirm(measurement));
         runs++)
        if (!rb_measurement_long_run(measurement, error))
            return false;
    const double deadline =
        budget > 0 ? start + budget : rb_now() + RUN_BUDGET * measurement->timed_impls->len;
    for (size_t launches = 0;
         rb_count_active_impls(measurement) > 0 &&
         (launches < FEWEST_RUN_LAUNCHES ||
          (rb_now() < deadline && (budget > 0 || launches < MOST_RUN_LAUNCHES)));
         launches++)
        if (!rb_measurement_launch(measurement, error))
            return false;
    return true;
}

double rb_long_run_seconds(double budget, size_t implementations) {
    const double room = budget / (double)(RB_RUNS_FOR_WORST * implementations);
    return room > 0 ? fmin(room, RB_LONG_RUN_SECONDS) : RB_LONG_RUN_SECONDS;
}

struct rb_conditions rb_conditions_for(const rb_job *job, const struct rb_case *c,
                                       uint32_t threads) {
    const rb_check_set checks = job->checks.checks;
    return (struct rb_conditions){
        .threads = threads,
        .settings = job->timing,
        .varying_lengths = c->varying_lengths,
        .compares = job->task == RB_TASK_COMPARE,
        .counts = rb_job_wants_counters(job) && rb_why_no_counters() == NULL,
        .long_run_s = rb_long_run_seconds(job->timing.budget, job->plugins->len),
        .guards = {.inputs = checks & rb_check_bit(RB_INPUTS),
                   .bounds = checks & rb_check_bit(RB_BOUNDS),
                   .fp_mode = checks & rb_check_bit(RB_FPMODE)},
        .timeout = rb_timeout_for(&job->checks, &c->problem),
    };
}

bool rb_time_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                  struct rb_result_record *results, struct rb_comparison_record *comparison,
                  GError **error) {
    g_auto(rb_measurement) measurement = rb_measurement_new(
        (struct rb_workload){.problem = c->problem, .tolerances = &job->checks.tolerances},
        rb_conditions_for(job, c, results[0].threads));
    for (size_t i = 0; i < job->plugins->len; i++)
        if (results[i].status == RB_PASS)
            rb_measurement_add(&measurement, rb_plugin_at(job->plugins, i));
    if (rb_count_active_impls(&measurement) < (comparison != NULL ? 2 : 1)) {
        if (comparison != NULL)
            judge(comparison, results);
        return true;
    }

    rb_checker_dismiss(checker);
    measurement.workload.data = rb_checker_data(checker, c, error);
    if (measurement.workload.data == NULL)
        return false;
    measurement.workload.other_data = rb_checker_other_data(checker, c);
    if (!rb_measurement_pilot(&measurement, error))
        return false;
    const struct live_comparison live = {job, c, &measurement, results, error};
    if (comparison != NULL ? !sample_to_verdict(live, comparison)
                           : !sample(job, &measurement, error))
        return false;
    record_measurement(job, c, &measurement, results);
    for (size_t i = 0; i < measurement.timed_impls->len; i++) {
        const struct rb_timed_impl *timed_impl = rb_timed_impl_at(&measurement, i);
        if (is_timed(timed_impl))
            rb_record_warnings(&measurement, timed_impl, result_of(job, timed_impl, results));
    }
    return true;
}
