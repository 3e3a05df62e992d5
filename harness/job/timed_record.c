/* Summarises the samples of a timed implementation, and warns of what disturbed them. */
#include "job/timed_record.h"

#include "model/sizes.h"
#include "verdict/evidence.h"

#define COVERAGE 0.95
/* CPU time is read a little apart from the clock, and includes the system's. */
#define CPU_TIME_SLACK 1.15
/* Other processes come and go on any machine. */
#define CONTENDED_SHARE 0.25

static double quantile_of(const GArray *values, double fraction) {
    return rb_quantile((const double *)values->data, values->len, fraction);
}

static double median_of(const struct rb_timed_impl *timed_impl, enum rb_series series) {
    return quantile_of(timed_impl->series[series], 0.5);
}

static struct rb_time_record time_record(const rb_measurement *measurement,
                                         const struct rb_timed_impl *timed_impl) {
    GArray *rounds = timed_impl->series[RB_SERIES_ROUND];
    const GArray *means = timed_impl->long_runs.means;
    const uint32_t per_launch = timed_impl->plan.rounds;
    const struct rb_estimate estimate = rb_log_time(rounds, per_launch);
    const double median = quantile_of(rounds, 0.5);
    const double least = fmin(quantile_of(timed_impl->series[RB_SERIES_CALL], 0), median);
    const double spread = exp(rb_half_width(estimate, 1 - COVERAGE));
    const bool training = measurement->workload.problem.pass == RB_TRAIN;
    const struct rb_round_totals *totals = &timed_impl->totals;
    return (struct rb_time_record){
        .median_s = median,
        .low_s = fmax(median / spread, least),
        .high_s = median * spread,
        .min_s = least,
        .p95_s = fmax(quantile_of(timed_impl->series[RB_SERIES_CALL], 0.95), median),
        .mean_s = rb_mean((const double *)means->data, means->len),
        .long_run = rb_long_runs_record(&timed_impl->long_runs, 1 + timed_impl->plan.warm_up_calls),
        .forward_s = training ? median_of(timed_impl, RB_SERIES_FORWARD) : 0,
        .backward_s = training ? median_of(timed_impl, RB_SERIES_BACKWARD) : 0,
        .transfer_s = timed_impl->sessions[0].plugin->has_device
                          ? median_of(timed_impl, RB_SERIES_TRANSFER)
                          : 0,
        .load_s = median_of(timed_impl, RB_SERIES_LOAD),
        .open_s = median_of(timed_impl, RB_SERIES_OPEN),
        .plan_s = median_of(timed_impl, RB_SERIES_PLAN),
        .weights_s = median_of(timed_impl, RB_SERIES_WEIGHTS),
        .first_call_s = median_of(timed_impl, RB_SERIES_FIRST_CALL),
        .setup_s = median_of(timed_impl, RB_SERIES_SETUP),
        .page_faults = (double)totals->page_faults / (double)totals->calls,
        .context_switches = (double)totals->context_switches / (double)totals->calls,
        .cpus_used = totals->cpu_s / totals->wall_s,
        .cold = measurement->conditions.settings.cold,
        .instances = (uint32_t)timed_impl->instances,
        .calibration_s = quantile_of(measurement->calibration_s, 0.5),
        .rounds = per_launch,
        .samples_s = g_array_ref(rounds),
        .counters = timed_impl->counters,
    };
}

static struct rb_memory_record memory_record(const struct rb_problem *problem,
                                             const struct rb_timed_impl *timed_impl) {
    const struct rb_report *report = &timed_impl->report;
    const struct rb_mxnet_sizes mxnet = rb_mxnet_sizes(problem);
    const bool declared = timed_impl->sessions[0].plugin->reports_memory;
    const bool counted = timed_impl->sessions[0].plugin->counts_memory;
    const uint64_t static_bytes = counted ? (uint64_t)MAX(timed_impl->usage.static_bytes, 0) : 0;
    const uint64_t measured =
        counted ? (uint64_t)MAX(
                      timed_impl->usage.peak_heap_bytes + timed_impl->usage.resident_bytes, 0) +
                      static_bytes
                : 0;
    return (struct rb_memory_record){
        .declared = declared,
        .unmeasured = !counted,
        .cache_bytes = declared ? rb_declared_bytes(report) : measured,
        .weights_bytes = report->weights_bytes,
        .scratch_bytes = report->scratch_bytes,
        .workspace_bytes = report->workspace_bytes,
        .measured_bytes = measured,
        .static_bytes = static_bytes,
        .parameter_bytes = rb_parameter_bytes(problem),
        .mxnet_cache_bytes = rb_bytes_of(problem, mxnet.cache_14713),
        .mxnet_cache_rewrite_bytes = rb_bytes_of(problem, mxnet.cache_15621),
        .mxnet_workspace_bytes = rb_bytes_of(problem, mxnet.workspace),
        .mxnet_reserve_bytes = rb_bytes_of(problem, mxnet.reserve),
    };
}

void rb_record_timing(const rb_measurement *measurement, const struct rb_timed_impl *timed_impl,
                      struct rb_result_record *result) {
    rb_time_record_clear(&result->time);
    result->time = time_record(measurement, timed_impl);
    result->plan = timed_impl->plan;
    rb_launches_add(&result->time.launches, "mean", timed_impl->long_runs.means);
    rb_launches_add(&result->time.launches, "worst", timed_impl->long_runs.slowest);
    rb_launches_add(&result->time.launches, "setup", timed_impl->series[RB_SERIES_SETUP]);
    result->memory = memory_record(&measurement->workload.problem, timed_impl);
    const struct rb_round_totals *totals = &timed_impl->totals;
    result->tokens = measurement->conditions.varying_lengths
                         ? (totals->tokens + totals->calls / 2) / totals->calls
                         : measurement->workload.data->tokens;
    result->flops = rb_flops(&measurement->workload.problem, result->tokens);
    const double calls_per_s = (double)timed_impl->instances / result->time.median_s;
    result->gflops = 1e-9 * result->flops * calls_per_s;
    result->tokens_per_s = (double)result->tokens * calls_per_s;
    result->tensor_bytes = rb_tensor_bytes(&measurement->workload.problem);
    result->least_work = rb_least_work(&measurement->workload.problem, result->tokens);
    const char *kernel = timed_impl->report.kernel;
    result->kernel = *kernel != '\0' ? rb_intern(kernel) : NULL;
    result->excess_cpus = result->time.cpus_used > CPU_TIME_SLACK * measurement->conditions.threads;
    result->flush_to_zero = timed_impl->sessions[0].flush_to_zero;
}

void rb_record_warnings(const rb_measurement *measurement, const struct rb_timed_impl *timed_impl,
                        struct rb_result_record *result) {
    if ((double)measurement->contended_rounds > CONTENDED_SHARE * measurement->calibration_s->len)
        rb_result_warn(result, "the machine was busy: other processes wanted the same CPUs in over "
                               "a quarter of the rounds; stop them, or use fewer --threads");
    if (result->excess_cpus)
        rb_result_warn(result, rb_intern_printf("%s used more CPUs than --threads gives it, so its "
                                                "times are not comparable",
                                                result->impl));
    else if (2 * timed_impl->oversubscribed_rounds > timed_impl->rounds)
        rb_result_warn(result, rb_intern_printf("%s runs more threads than --threads, and they had "
                                                "to share CPUs; keep to rb_config.threads",
                                                result->impl));
    if (result->memory.unmeasured)
        rb_result_warn(result, rb_intern_printf("the memory of %s was not measured, because it "
                                                "runs under another allocator",
                                                result->impl));
    if (*timed_impl->report.warning != '\0')
        rb_result_warn(result,
                       rb_intern_printf("%s: %s", result->impl, timed_impl->report.warning));
}
