#include "job/timing.h"

#include <math.h>

#include "analyze/verdict.h"
#include "base/clock.h"
#include "base/size.h"
#include "check/reproduce.h"
#include "check/trial.h"
#include "model/sizes.h"
#include "timing/measurement.h"

#define COVERAGE 0.95

/* Seconds for a case; in `run`, for each implementation. */
#define RUN_BUDGET 0.5
#define COMPARE_BUDGET 20
/* The fewest are taken whatever the budget. */
enum { FEWEST_RUN_LAUNCHES = 4, MOST_RUN_LAUNCHES = 12, FEWEST_COMPARE_LAUNCHES = 2 };
/* The default budget stretches to this many, or a long call could never get a verdict. */
enum { FEWEST_DEFAULT_LAUNCHES = 12 };

static double quantile_of(const GArray *values, double fraction) {
    return rb_quantile((const double *)values->data, values->len, fraction);
}

static double median_of(const struct rb_contender *contender, enum rb_series series) {
    return quantile_of(contender->series[series], 0.5);
}

static struct rb_time_record time_record(const rb_measurement *measurement,
                                         const struct rb_contender *contender) {
    GArray *rounds = contender->series[RB_SERIES_ROUND];
    const struct rb_estimate estimate = rb_log_time(rounds, measurement->rounds);
    const double median = median_of(contender, RB_SERIES_ROUND);
    const double least = quantile_of(contender->series[RB_SERIES_CALL], 0);
    const double spread = exp(rb_half_width(estimate, 1 - COVERAGE));
    const bool training = measurement->problem.pass == RB_TRAIN;
    return (struct rb_time_record){
        .median_s = median,
        .low_s = fmax(median / spread, least),
        .high_s = median * spread,
        .min_s = least,
        .p95_s = fmax(quantile_of(contender->series[RB_SERIES_CALL], 0.95), median),
        .forward_s = training ? median_of(contender, RB_SERIES_FORWARD) : 0,
        .backward_s = training ? median_of(contender, RB_SERIES_BACKWARD) : 0,
        .open_s = median_of(contender, RB_SERIES_OPEN),
        .plan_s = median_of(contender, RB_SERIES_PLAN),
        .weights_s = median_of(contender, RB_SERIES_WEIGHTS),
        .first_call_s = median_of(contender, RB_SERIES_FIRST_CALL),
        .calibration_s = quantile_of(measurement->calibration_s, 0.5),
        .rounds = measurement->rounds,
        .samples_s = g_array_ref(rounds),
    };
}

static struct rb_memory_record memory_record(const struct rb_problem *problem,
                                             const struct rb_contender *contender) {
    const struct rb_report *report = &contender->report;
    const struct rb_mxnet_sizes mxnet = rb_mxnet_sizes(problem);
    const bool declared = contender->session.plugin->reports_memory;
    const uint64_t measured = (uint64_t)median_of(contender, RB_SERIES_MEASURED_BYTES);
    return (struct rb_memory_record){
        .declared = declared,
        .cache_bytes = declared ? rb_declared_bytes(report) : measured,
        .weights_bytes = report->weights_bytes,
        .scratch_bytes = report->scratch_bytes,
        .workspace_bytes = report->workspace_bytes,
        .measured_bytes = measured,
        .parameter_bytes = rb_bytes_of(problem, rb_parameter_count(problem)),
        .mxnet_cache_bytes = rb_bytes_of(problem, mxnet.cache_14713),
        .mxnet_cache_rewrite_bytes = rb_bytes_of(problem, mxnet.cache_15621),
        .mxnet_workspace_bytes = rb_bytes_of(problem, mxnet.workspace),
        .mxnet_reserve_bytes = rb_bytes_of(problem, mxnet.reserve),
    };
}

static void record_timing(const rb_measurement *measurement, const struct rb_contender *contender,
                          struct rb_result_record *result) {
    g_clear_pointer(&result->time.samples_s, g_array_unref);
    result->time = time_record(measurement, contender);
    result->memory = memory_record(&measurement->problem, contender);
    result->tokens = measurement->data->tokens;
    result->flops = rb_flops(&measurement->problem, result->tokens);
    result->gflops = 1e-9 * result->flops / result->time.median_s;
    result->tokens_per_s = (double)result->tokens / result->time.median_s;
    result->tensor_bytes = rb_tensor_bytes(&measurement->problem);
    const char *kernel = contender->report.kernel;
    result->kernel = *kernel != '\0' ? rb_intern(kernel) : NULL;
    result->flush_to_zero = contender->session.flush_to_zero;
}

/* A wrong result has no time. */
static void record_failure(const rb_job *job, const struct rb_case *c,
                           const struct rb_contender *contender, struct rb_result_record *result) {
    struct rb_error_record error = contender->failure.error;
    error.check = rb_intern("timed");
    error.reproduce =
        rb_reproducer("run", &job->checks, contender->session.plugin, result->threads, 0, c);
    g_clear_pointer(&result->time.samples_s, g_array_unref);
    *result = (struct rb_result_record){
        .case_id = result->case_id,
        .name = result->name,
        .file = result->file,
        .impl = result->impl,
        .threads = result->threads,
        .status = rb_failure_outcome(&contender->failure),
        .reason = rb_intern_printf("%s: %s", error.check, error.message),
        .checks = result->checks,
        .errors = g_array_append_val(g_array_new(FALSE, FALSE, sizeof error), error),
        .error_share = result->error_share,
    };
}

static void record_measurement(const rb_job *job, const struct rb_case *c,
                               const rb_measurement *measurement,
                               struct rb_result_record *results) {
    for (size_t i = 0; i < measurement->contenders->len; i++) {
        const struct rb_contender *contender = rb_contender_at(measurement, i);
        struct rb_result_record *result =
            &results[contender->session.plugin - rb_plugin_at(job->plugins, 0)];
        if (contender->failure.cause == RB_CAUSE_NONE)
            record_timing(measurement, contender, result);
        else if (result->status == RB_PASS)
            record_failure(job, c, contender, result);
    }
}

static void judge(struct rb_comparison_record *comparison, const struct rb_result_record *results) {
    g_clear_pointer(&comparison->baseline.samples_s, g_array_unref);
    g_clear_pointer(&comparison->candidate.samples_s, g_array_unref);
    comparison->baseline = rb_side_of(&results[0]);
    comparison->candidate = rb_side_of(&results[1]);
    comparison->rounds = results[0].time.rounds;
    rb_judge_paired(comparison);
    rb_explain_sides(comparison, results[0].reason, results[1].reason);
}

static bool sample_to_verdict(const rb_job *job, const struct rb_case *c,
                              rb_measurement *measurement, struct rb_result_record *results,
                              struct rb_comparison_record *comparison, GError **error) {
    const double deadline =
        rb_now() + (job->timing.budget > 0 ? job->timing.budget : COMPARE_BUDGET);
    const size_t fewest =
        job->timing.budget > 0 ? FEWEST_COMPARE_LAUNCHES : FEWEST_DEFAULT_LAUNCHES;
    for (bool undecided = true; undecided;) {
        if (!rb_measurement_launch(measurement, error))
            return false;
        const bool last = rb_measurement_runners(measurement) < 2 ||
                          (measurement->launches >= fewest && rb_now() > deadline);
        if (last || rb_is_look(measurement->launches)) {
            record_measurement(job, c, measurement, results);
            judge(comparison, results);
            undecided = !last && rb_needs_more_launches(comparison);
        }
    }
    return true;
}

static bool sample(const rb_job *job, rb_measurement *measurement, GError **error) {
    const double deadline =
        rb_now() +
        (job->timing.budget > 0 ? job->timing.budget : RUN_BUDGET * measurement->contenders->len);
    while (rb_measurement_runners(measurement) > 0 &&
           (measurement->launches < FEWEST_RUN_LAUNCHES ||
            (rb_now() < deadline &&
             (job->timing.budget > 0 || measurement->launches < MOST_RUN_LAUNCHES))))
        if (!rb_measurement_launch(measurement, error))
            return false;
    return true;
}

bool rb_time_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                  struct rb_result_record *results, struct rb_comparison_record *comparison,
                  struct rb_crowding *crowding, GError **error) {
    const rb_check_set checks = job->checks.checks;
    g_auto(rb_measurement) measurement = {
        .arena = checker->arena,
        .problem = c->problem,
        .tolerances = &job->checks.tolerances,
        .threads = results[0].threads,
        .guards = {.inputs = checks & rb_check_bit(RB_INPUTS),
                   .bounds = checks & rb_check_bit(RB_BOUNDS),
                   .fp_mode = checks & rb_check_bit(RB_FPMODE)},
        .timeout = rb_timeout_for(&job->checks, &c->problem),
    };
    rb_measurement_begin(&measurement);
    for (size_t i = 0; i < job->plugins->len; i++)
        if (results[i].status == RB_PASS)
            rb_measurement_enter(&measurement, rb_plugin_at(job->plugins, i));
    if (rb_measurement_runners(&measurement) < (comparison != NULL ? 2 : 1)) {
        if (comparison != NULL)
            judge(comparison, results);
        return true;
    }

    rb_checker_dismiss(checker);
    measurement.data = rb_checker_data(checker, c, error);
    if (measurement.data == NULL ||
        !(comparison != NULL ? sample_to_verdict(job, c, &measurement, results, comparison, error)
                             : sample(job, &measurement, error)))
        return false;
    record_measurement(job, c, &measurement, results);
    crowding->rounds += measurement.calibration_s->len;
    crowding->crowded += measurement.crowded_rounds;
    return true;
}
