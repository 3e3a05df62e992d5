/* The tables that map each member of a record to its JSON field. */
#include "store/schema.h"

#include "store/commit_record.h"

/* These describe a member of the current RECORD. A plain one's C type picks its kind. */
#define AT(name, member) .path = (name), .at = offsetof(RECORD, member)
/* clang-format off */
#define RENAMED(name, member) AT(name, member), .kind = _Generic(((RECORD *)NULL)->member, \
    const char *: RB_FIELD_TEXT, bool: RB_FIELD_BOOL, uint32_t: RB_FIELD_U32,              \
    uint64_t: RB_FIELD_U64, int64_t: RB_FIELD_INDEX, double: RB_FIELD_REAL)
/* clang-format on */
#define PLAIN(member) RENAMED(#member, member)
#define SPARSE(member) PLAIN(member), .sparse = true
#define VALUES(member, how) AT(#member, member), .kind = (how)
#define ENUM(member, list) AT(#member, member), .kind = RB_FIELD_ENUM, .names = (list)
#define ARRAY(member, how, mapping) AT(#member, member), .kind = (how), .element = &(mapping)
#define SAMPLES(member, rounds)                                                                    \
    AT(#member, member), .kind = RB_FIELD_SAMPLES, .rounds_at = offsetof(RECORD, rounds)

/* NOLINTBEGIN(bugprone-macro-parentheses): `group` is the start of a member's name. */
#define LONG_RUN(group, name, member)                                                              \
    RENAMED(#group "." name, group.long_run.member), .sparse = true
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format off */
#define LONG_RUNS(group)                                                                           \
    {LONG_RUN(group, "long_calls", calls)},                                                        \
    {LONG_RUN(group, "worst_s", worst_s)},                                                         \
    {LONG_RUN(group, "worst_call", worst_call)},                                                   \
    {LONG_RUN(group, "worst_count", worst_count)},                                                 \
    {LONG_RUN(group, "worst_period", worst_period)},                                               \
    {LONG_RUN(group, "last_call", last_call)},                                                     \
    {LONG_RUN(group, "ageing", ageing)},                                                           \
    {LONG_RUN(group, "allocations", allocations)}
/* clang-format on */

static bool is_about_an_element(const void *error) {
    return ((const struct rb_error_record *)error)->tensor != NULL;
}

static bool has_error_share(const void *result) {
    return !(((const struct rb_result_record *)result)->error_share < 0);
}

static bool has_accuracy(const void *result) {
    return ((const struct rb_result_record *)result)->accuracy.measured;
}

static bool is_timed(const void *record) {
    const struct rb_result_record *result = record;
    return rb_result_is_timed(result) || result->time.samples_s != NULL;
}

static bool has_plan(const void *result) {
    return ((const struct rb_result_record *)result)->plan.rounds > 0;
}

static bool is_timed_training(const void *result) {
    return rb_result_is_training(result);
}

static bool has_memory(const void *record) {
    const struct rb_memory_record *memory = &((const struct rb_result_record *)record)->memory;
    return is_timed(record) || memory->cache_bytes > 0 || memory->parameter_bytes > 0;
}

static bool has_measured_memory(const void *record) {
    return has_memory(record) && !((const struct rb_result_record *)record)->memory.unmeasured;
}

static bool has_cache_memory(const void *record) {
    const struct rb_memory_record *memory = &((const struct rb_result_record *)record)->memory;
    return has_memory(record) && (memory->declared || !memory->unmeasured);
}

/* Where CPU time was counted, so were page faults and context switches: 0 then means none. */
static bool has_usage(const void *result) {
    const struct rb_time_record *time = &((const struct rb_result_record *)result)->time;
    return time->cpus_used > 0 || time->page_faults > 0 || time->context_switches > 0;
}

static bool baseline_is_measured(const void *comparison) {
    return !((const struct rb_comparison_record *)comparison)->baseline.unmeasured;
}

static bool candidate_is_measured(const void *comparison) {
    return !((const struct rb_comparison_record *)comparison)->candidate.unmeasured;
}

static bool metric_has_ratio(const void *metric) {
    return ((const struct rb_metric_record *)metric)->ratio.value != 0;
}

static bool has_ratio(const void *comparison) {
    return ((const struct rb_comparison_record *)comparison)->ratio.value != 0;
}

#define RECORD struct rb_roof
/* clang-format off */
#define CACHE_LEVEL(level)                                                                         \
    {RENAMED("l" #level ".bytes", caches[(level) - 1].bytes), .sparse = true},                     \
    {RENAMED("l" #level ".gbytes_per_s", caches[(level) - 1].gbytes_per_s), .sparse = true}
/* clang-format on */
static const struct rb_field roof_fields[] = {
    {PLAIN(threads)}, {PLAIN(gflops)},       {PLAIN(gbytes_per_s)},
    {PLAIN(dtype)},   {PLAIN(instructions)}, CACHE_LEVEL(1),
    CACHE_LEVEL(2),   CACHE_LEVEL(3),        {0}};
static const struct rb_mapping roof_mapping = {NULL, sizeof(RECORD), roof_fields, NULL};
#undef RECORD

#define RECORD struct rb_code_file
static const struct rb_field code_file_fields[] = {
    {PLAIN(path), .required = true}, {PLAIN(digest), .required = true}, {SPARSE(late)}, {0}};
static const struct rb_mapping code_file_mapping = {NULL, sizeof(RECORD), code_file_fields, NULL};
#undef RECORD

#define RECORD struct rb_impl_record
static const struct rb_field impl_fields[] = {
    {PLAIN(label), .required = true},
    {PLAIN(path)},
    {PLAIN(sha256)},
    {PLAIN(version)},
    {PLAIN(features)},
    {PLAIN(conventions)},
    {PLAIN(env)},
    {PLAIN(code_path)},
    {PLAIN(cpu)},
    {PLAIN(runner)},
    {SPARSE(required)},
    {PLAIN(revision.commit)},
    {PLAIN(revision.subject)},
    {SPARSE(revision.dirty)},
    {PLAIN(revision.merge_base_with)},
    {ARRAY(code, RB_FIELD_LIST, code_file_mapping)},
    {0},
};
static const struct rb_mapping impl_mapping = {NULL, sizeof(RECORD), impl_fields,
                                               rb_impl_record_clear};

static const struct rb_field code_fields[] = {{RENAMED("impl", label), .required = true},
                                              {ARRAY(code, RB_FIELD_LIST, code_file_mapping)},
                                              {0}};
const struct rb_mapping rb_code_mapping = {"code", sizeof(RECORD), code_fields, NULL};
#undef RECORD

#define RECORD struct rb_run_record
static const struct rb_field run_fields[] = {
    {PLAIN(id)},
    {PLAIN(verb)},
    {PLAIN(started)},
    {SPARSE(started_microsecond)},
    {PLAIN(command)},
    {PLAIN(rnnbench_version)},
    {PLAIN(git_commit)},
    {PLAIN(git_date)},
    {PLAIN(git_dirty)},
    {PLAIN(seed)},
    {PLAIN(sweep)},
    {PLAIN(shard_index)},
    {PLAIN(shard_count)},
    {PLAIN(planned)},
    {SPARSE(battery)},
    {SPARSE(resumed)},
    {PLAIN(caveats)},
    {PLAIN(variables)},
    {PLAIN(machine.host)},
    {PLAIN(machine.cpu)},
    {PLAIN(machine.arch)},
    {PLAIN(machine.kernel)},
    {PLAIN(machine.cpus)},
    {PLAIN(machine.memory_bytes)},
    {PLAIN(machine.no_counters)},
    {ARRAY(machine.roofs, RB_FIELD_LIST, roof_mapping)},
    {ARRAY(impls, RB_FIELD_LIST, impl_mapping)},
    {0},
};
const struct rb_mapping rb_run_mapping = {"run", sizeof(RECORD), run_fields, NULL};
#undef RECORD

#define RECORD struct rb_check_record
static const struct rb_field check_fields[] = {
    {ENUM(verdict, rb_check_verdict_names), .required = true}, {PLAIN(note)}, {0}};
static const struct rb_mapping check_mapping = {NULL, sizeof(RECORD), check_fields, NULL};
#undef RECORD

#define RECORD struct rb_error_record
static const struct rb_field error_fields[] = {
    {PLAIN(check)},
    {PLAIN(message)},
    {PLAIN(tensor)},
    {PLAIN(layer), .written_if = is_about_an_element},
    {PLAIN(direction), .written_if = is_about_an_element},
    {PLAIN(step), .written_if = is_about_an_element},
    {PLAIN(row), .written_if = is_about_an_element},
    {PLAIN(unit), .written_if = is_about_an_element},
    {PLAIN(expected), .written_if = is_about_an_element},
    {PLAIN(actual), .written_if = is_about_an_element},
    {PLAIN(limit), .written_if = is_about_an_element},
    {PLAIN(backtrace)},
    {PLAIN(reproduce)},
    {PLAIN(smallest)},
    {PLAIN(dump)},
    {0},
};
static const struct rb_mapping error_mapping = {NULL, sizeof(RECORD), error_fields, NULL};
#undef RECORD

#define RECORD struct rb_curve_record
static const struct rb_field curve_fields[] = {
    {SPARSE(declared)}, {VALUES(inputs, RB_FIELD_REALS)}, {VALUES(errors, RB_FIELD_REALS)}, {0}};
static const struct rb_mapping curve_mapping = {NULL, sizeof(RECORD), curve_fields,
                                                rb_curve_record_clear};
#undef RECORD

#define RECORD struct rb_launches
static const struct rb_field launches_fields[] = {{VALUES(samples, RB_FIELD_REALS)}, {0}};
static const struct rb_mapping launches_mapping = {NULL, sizeof(RECORD), launches_fields,
                                                   rb_launches_clear};
#undef RECORD

#define RECORD struct rb_time_spent
static const struct rb_field time_spent_fields[] = {
    {PLAIN(name), .required = true}, {PLAIN(seconds)}, {0}};
static const struct rb_mapping time_spent_mapping = {NULL, sizeof(RECORD), time_spent_fields, NULL};
#undef RECORD

#define RECORD struct rb_function_change
static const struct rb_field change_fields[] = {{PLAIN(name), .required = true},
                                                {PLAIN(baseline_s)},
                                                {PLAIN(candidate_s)},
                                                {PLAIN(error_s)},
                                                {0}};
static const struct rb_mapping change_mapping = {NULL, sizeof(RECORD), change_fields, NULL};
#undef RECORD

#define RECORD struct rb_result_record
static const struct rb_field result_fields[] = {
    {RENAMED("case", case_id), .required = true},
    {PLAIN(name)},
    {PLAIN(file)},
    {PLAIN(file_digest)},
    {PLAIN(impl), .required = true},
    {PLAIN(threads), .preset = 1},
    {ENUM(status, rb_outcome_names), .required = true},
    {PLAIN(reason)},
    {PLAIN(accepted)},
    {SPARSE(corner)},
    {PLAIN(unclaimed)},
    {PLAIN(runs_with)},
    {ARRAY(checks, RB_FIELD_NAMED, check_mapping)},
    {ARRAY(errors, RB_FIELD_LIST, error_mapping)},
    {PLAIN(error_share), .written_if = has_error_share, .preset = -1},
    {SPARSE(accuracy.measured)},
    {PLAIN(accuracy.max_error), .written_if = has_accuracy},
    {PLAIN(accuracy.rms_error), .written_if = has_accuracy},
    {ARRAY(activations, RB_FIELD_NAMED, curve_mapping)},
    {VALUES(warnings, RB_FIELD_TEXTS)},
    {SPARSE(plan.rounds)},
    {PLAIN(plan.warm_up_calls), .written_if = has_plan},
    {SPARSE(plan.calls)},
    {SPARSE(plan.long_turns)},
    {SPARSE(plan.long_calls)},
    {PLAIN(time.median_s), .written_if = is_timed},
    {PLAIN(time.low_s), .written_if = is_timed},
    {PLAIN(time.high_s), .written_if = is_timed},
    {PLAIN(time.min_s), .written_if = is_timed},
    {PLAIN(time.p95_s), .written_if = is_timed},
    {SPARSE(time.mean_s)},
    LONG_RUNS(time),
    {PLAIN(time.forward_s), .written_if = is_timed_training},
    {PLAIN(time.backward_s), .written_if = is_timed_training},
    {SPARSE(time.transfer_s)},
    {SPARSE(time.load_s)},
    {PLAIN(time.open_s), .written_if = is_timed},
    {PLAIN(time.plan_s), .written_if = is_timed},
    {PLAIN(time.weights_s), .written_if = is_timed},
    {PLAIN(time.first_call_s), .written_if = is_timed},
    {SPARSE(time.setup_s)},
    {PLAIN(time.page_faults), .written_if = has_usage},
    {PLAIN(time.context_switches), .written_if = has_usage},
    {PLAIN(time.cpus_used), .written_if = has_usage},
    {SPARSE(time.cold)},
    {SPARSE(time.instances), .preset = 1},
    {PLAIN(time.calibration_s), .written_if = is_timed},
    {SAMPLES(time.samples_s, time.rounds)},
    {ARRAY(time.launches, RB_FIELD_NAMED, launches_mapping)},
    {PLAIN(flops), .written_if = is_timed},
    {PLAIN(gflops), .written_if = is_timed},
    {PLAIN(tokens), .written_if = is_timed},
    {PLAIN(tokens_per_s), .written_if = is_timed},
    {PLAIN(tensor_bytes), .written_if = is_timed},
    {SPARSE(least_work.flops)},
    {SPARSE(least_work.weight_bytes)},
    {SPARSE(least_work.step_bytes)},
    {SPARSE(least_work.further_steps)},
    {RENAMED("counters.cycles", time.counters.cycles), .sparse = true},
    {RENAMED("counters.instructions", time.counters.instructions), .sparse = true},
    {RENAMED("counters.cache_misses", time.counters.cache_misses), .sparse = true},
    {PLAIN(profile.obstacle)},
    {ARRAY(profile.functions, RB_FIELD_LIST, time_spent_mapping)},
    {ARRAY(profile.stacks, RB_FIELD_LIST, time_spent_mapping)},
    {PLAIN(memory.cache_bytes), .written_if = has_cache_memory},
    {PLAIN(memory.declared), .written_if = has_memory},
    {PLAIN(memory.weights_bytes), .written_if = has_memory},
    {PLAIN(memory.scratch_bytes), .written_if = has_memory},
    {PLAIN(memory.workspace_bytes), .written_if = has_memory},
    {PLAIN(memory.measured_bytes), .written_if = has_measured_memory},
    {SPARSE(memory.static_bytes)},
    {SPARSE(memory.unmeasured)},
    {PLAIN(memory.parameter_bytes), .written_if = has_memory},
    {PLAIN(memory.mxnet_cache_bytes), .written_if = has_memory},
    {PLAIN(memory.mxnet_cache_rewrite_bytes), .written_if = has_memory},
    {PLAIN(memory.mxnet_workspace_bytes), .written_if = has_memory},
    {PLAIN(memory.mxnet_reserve_bytes), .written_if = has_memory},
    {PLAIN(kernel)},
    {PLAIN(flush_to_zero), .written_if = is_timed},
    {SPARSE(excess_cpus)},
    {0},
};
const struct rb_mapping rb_result_mapping = {"result", sizeof(RECORD), result_fields, NULL};
#undef RECORD

#define RECORD struct rb_metric_record
static const struct rb_field metric_fields[] = {
    {ENUM(verdict, rb_verdict_names), .required = true},
    {PLAIN(reason)},
    {PLAIN(ratio.value), .written_if = metric_has_ratio},
    {PLAIN(ratio.low), .written_if = metric_has_ratio},
    {PLAIN(ratio.high), .written_if = metric_has_ratio},
    {SPARSE(limit)},
    {0},
};
static const struct rb_mapping metric_mapping = {NULL, sizeof(RECORD), metric_fields, NULL};
#undef RECORD

#define RECORD struct rb_comparison_record
/* NOLINTBEGIN(bugprone-macro-parentheses): `group` is the start of a member's name. */
/* clang-format off */
#define CAUSES(group)                                                                              \
    {SPARSE(group.launches)},                                                                      \
    {PLAIN(group.obstacle)},                                                                       \
    {ARRAY(group.functions, RB_FIELD_LIST, change_mapping)}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
static const struct rb_field comparison_fields[] = {
    {RENAMED("case", case_id), .required = true},
    {PLAIN(name)},
    {PLAIN(file)},
    {PLAIN(file_digest)},
    {PLAIN(threads), .preset = 1},
    {SPARSE(cold)},
    {SPARSE(instances), .preset = 1},
    {ENUM(verdict, rb_verdict_names), .required = true},
    {PLAIN(reason)},
    {PLAIN(accepted)},
    {PLAIN(ratio.value), .written_if = has_ratio},
    {PLAIN(ratio.low), .written_if = has_ratio},
    {PLAIN(ratio.high), .written_if = has_ratio},
    {ARRAY(metrics, RB_FIELD_NAMED, metric_mapping)},
    {PLAIN(threshold)},
    {PLAIN(memory_threshold)},
    {SPARSE(memory_threshold_bytes)},
    {SPARSE(required)},
    {SPARSE(own_threshold)},
    {SPARSE(own_memory_threshold)},
    {PLAIN(drift)},
    {PLAIN(family)},
    {SPARSE(first_look)},
    {PLAIN(baseline.impl)},
    {ENUM(baseline.status, rb_outcome_names)},
    {PLAIN(baseline.median_s)},
    {SPARSE(baseline.mean_s)},
    {SPARSE(baseline.setup_s)},
    LONG_RUNS(baseline),
    {SPARSE(baseline.excess_cpus)},
    {PLAIN(baseline.declared)},
    {PLAIN(baseline.cache_bytes)},
    {PLAIN(baseline.measured_bytes), .written_if = baseline_is_measured},
    {SPARSE(baseline.unmeasured)},
    {SPARSE(baseline.accuracy.measured)},
    {SPARSE(baseline.accuracy.max_error)},
    {SPARSE(baseline.accuracy.rms_error)},
    {SAMPLES(baseline.samples_s, rounds)},
    {ARRAY(baseline.launches, RB_FIELD_NAMED, launches_mapping)},
    {PLAIN(candidate.impl)},
    {ENUM(candidate.status, rb_outcome_names)},
    {PLAIN(candidate.median_s)},
    {SPARSE(candidate.mean_s)},
    {SPARSE(candidate.setup_s)},
    LONG_RUNS(candidate),
    {SPARSE(candidate.excess_cpus)},
    {PLAIN(candidate.declared)},
    {PLAIN(candidate.cache_bytes)},
    {PLAIN(candidate.measured_bytes), .written_if = candidate_is_measured},
    {SPARSE(candidate.unmeasured)},
    {SPARSE(candidate.accuracy.measured)},
    {SPARSE(candidate.accuracy.max_error)},
    {SPARSE(candidate.accuracy.rms_error)},
    {SAMPLES(candidate.samples_s, rounds)},
    {ARRAY(candidate.launches, RB_FIELD_NAMED, launches_mapping)},
    CAUSES(causes),
    CAUSES(setup_causes),
    {0},
};
const struct rb_mapping rb_comparison_mapping = {"comparison", sizeof(RECORD), comparison_fields,
                                                 (GDestroyNotify)rb_comparison_record_clear};

static const struct rb_field causes_fields[] = {
    {RENAMED("case", case_id), .required = true},
    {PLAIN(file_digest)},
    {PLAIN(threads), .preset = 1},
    CAUSES(causes),
    CAUSES(setup_causes),
    {0},
};
const struct rb_mapping rb_causes_mapping = {"causes", sizeof(RECORD), causes_fields, NULL};
#undef RECORD

#define RECORD struct rb_commit_record
static const struct rb_field commit_fields[] = {
    {PLAIN(revision.commit), .required = true},
    {PLAIN(revision.subject)},
    {PLAIN(position)},
    {ENUM(mark, rb_mark_names), .required = true},
    {SPARSE(estimated)},
    {PLAIN(reason)},
    {PLAIN(build_digest)},
    {ARRAY(against_anchor, RB_FIELD_LIST, rb_comparison_mapping)},
    {ARRAY(against_earlier, RB_FIELD_LIST, rb_comparison_mapping)},
    {0},
};
const struct rb_mapping rb_commit_mapping = {"commit", sizeof(RECORD), commit_fields, NULL};
#undef RECORD
