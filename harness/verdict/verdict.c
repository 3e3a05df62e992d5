/* Judges a comparison: each metric against its limit, and then the case by its worst metric. */
#include "verdict/verdict.h"

#include "base/text.h"
#include "base/units.h"

/* Where noise has long tails, fewer launches can all look slower by chance. A red verdict on fewer
 * stands only if the time for the case is up. */
enum { FEWEST_LAUNCHES_FOR_RED = 8 };

enum pairing { PAIRED, TIMED_APART, UNTIMED };

static double first_given(double own, double flag, double preset) {
    if (own >= 0)
        return own;
    return flag >= 0 ? flag : preset;
}

void rb_set_thresholds(struct rb_comparison_record *comparison,
                       const struct rb_gate_settings *settings, const struct rb_case *c) {
    const double own = c != NULL ? c->threshold : -1;
    const double own_memory = c != NULL ? c->memory_threshold : -1;
    comparison->to_judge = settings->metrics;
    comparison->threshold = first_given(own, settings->threshold, RB_DEFAULT_THRESHOLD);
    comparison->memory_threshold = first_given(own_memory, settings->memory_threshold.share, 0);
    comparison->memory_threshold_bytes = own_memory >= 0 ? 0 : settings->memory_threshold.bytes;
    comparison->own_threshold = own >= 0;
    comparison->own_memory_threshold = own_memory >= 0;
}

void rb_set_sides(struct rb_comparison_record *comparison, const struct rb_result_record *baseline,
                  const struct rb_result_record *candidate) {
    rb_side_record_clear(&comparison->baseline);
    rb_side_record_clear(&comparison->candidate);
    comparison->baseline = rb_side_of(baseline);
    comparison->candidate = rb_side_of(candidate);
    comparison->rounds = baseline->time.rounds;
    const struct rb_result_record *timed = rb_result_is_timed(candidate) ? candidate : baseline;
    comparison->cold = timed->time.cold;
    comparison->instances = timed->time.instances;
}

static void decide(struct rb_comparison_record *comparison, enum rb_verdict verdict,
                   const char *reason) {
    comparison->verdict = verdict;
    comparison->reason = reason;
}

/* Forgets an earlier judgement, and says whether the sides' status is enough for a new one. */
static bool decide_by_status(struct rb_comparison_record *comparison) {
    const enum rb_outcome baseline = comparison->baseline.status;
    const enum rb_outcome candidate = comparison->candidate.status;
    comparison->ratio = (struct rb_ratio){0};
    g_clear_pointer(&comparison->metrics, g_array_unref);
    if (rb_outcome_is_wrong(baseline) || rb_outcome_is_wrong(candidate))
        comparison->verdict = RB_VERDICT_WRONG;
    else if (baseline != RB_PASS)
        comparison->verdict = RB_VERDICT_NOT_COMPARED;
    else if (candidate != RB_PASS)
        comparison->verdict = RB_VERDICT_MISSING;
    return baseline != RB_PASS || candidate != RB_PASS;
}

static bool both_have(const struct rb_comparison_record *comparison,
                      const struct rb_metric *metric) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    if (rb_metric_is_sampled(metric))
        return rb_metric_samples(metric, a) != NULL && rb_metric_samples(metric, b) != NULL;
    return !isnan(metric->read(a)) && !isnan(metric->read(b));
}

/* A metric that the records lack is passed over, unless it was asked for by name. */
static bool is_judged(const struct rb_comparison_record *comparison, size_t id) {
    if (comparison->to_judge != 0)
        return comparison->to_judge & rb_metric_bit(id);
    return !rb_metrics[id].on_request && both_have(comparison, &rb_metrics[id]);
}

/* The metric's part in the case's chance of a false alarm. */
static double share_of(const struct rb_comparison_record *comparison,
                       const struct rb_metric *metric) {
    double weights = 0;
    for (size_t id = 0; id < rb_metric_count; id++)
        weights += is_judged(comparison, id) ? rb_metrics[id].sampling.weight : 0;
    return metric->sampling.weight / fmax(weights, metric->sampling.weight);
}

static const char *change_text(const struct rb_comparison_record *comparison,
                               const struct rb_metric *metric, double before, double after) {
    const char *change = rb_intern_printf("%s %s, from %s to %s", metric->name,
                                          rb_format_change(after / before).text,
                                          metric->format(before), metric->format(after));
    return rb_joined(change, ", ",
                     metric->detail != NULL ? metric->detail(comparison, after / before) : NULL);
}

static const char *why_red(const struct rb_comparison_record *comparison,
                           const struct rb_metric *metric, struct rb_evidence evidence) {
    /* Every report has the two medians beside the reason already. */
    if (metric == &rb_metrics[RB_METRIC_TIME])
        return rb_joined(metric->name, " ", rb_format_change(exp(evidence.centre)).text);
    return change_text(comparison, metric, exp(evidence.baseline),
                       exp(evidence.baseline + evidence.centre));
}

static const char *why_undecided(const struct rb_comparison_record *comparison,
                                 const struct rb_metric *metric, struct rb_evidence evidence,
                                 enum pairing pairing) {
    if (pairing == TIMED_APART)
        return rb_intern_printf("%s: times taken apart carry %.0f%% drift; gate live, or raise "
                                "--threshold",
                                metric->name, 100 * comparison->drift);
    return rb_intern_printf("%s: the interval still spans the threshold after %zu %s; raise "
                            "--budget or --threshold",
                            metric->name, evidence.launches,
                            metric->sampling.source == RB_FROM_LONG_RUNS ? "long runs"
                                                                         : "launches");
}

static bool passes(const struct rb_comparison_record *comparison,
                   const struct rb_sampling *sampling, struct rb_evidence evidence, double limit,
                   enum pairing pairing) {
    if (sampling->bound_slack == 0)
        return evidence.pass_high <= limit;
    /* Stored runs have a few launches and can get no more, so there the estimate decides. */
    if (pairing == TIMED_APART)
        return evidence.centre <= limit + log1p(comparison->drift);
    return evidence.centre <= limit && evidence.pass_high <= limit + log1p(sampling->bound_slack);
}

/* The growth that --known accepts in the metric. One that it accepts in `time` carries over, since
 * a slower call makes the mean and the first call slower too. */
static double accepted_growth_in(const struct rb_comparison_record *comparison,
                                 const struct rb_metric *metric) {
    if (comparison->accepted_growth == NULL)
        return 0;
    const struct rb_growth *allowed = comparison->accepted_growth->of_metric;
    return fmax(allowed[metric - rb_metrics].share,
                allowed[RB_METRIC_TIME].share + metric->sampling.extra_share);
}

/* The largest ratio that passes, for a baseline of that many seconds. */
static double limit_for(const struct rb_comparison_record *comparison,
                        const struct rb_metric *metric, double baseline_s) {
    const struct rb_sampling *sampling = &metric->sampling;
    const double share =
        fmax(comparison->threshold + sampling->extra_share, accepted_growth_in(comparison, metric));
    return 1 + fmax(share, sampling->least_change / baseline_s);
}

/* Red needs the whole interval over the limit, and a pass needs it under the limit; else the metric
 * is inconclusive. A pass is "faster" if it gains more than the limit, and its interval is under 1.
 */
static struct rb_metric_record judge_evidence(const struct rb_comparison_record *comparison,
                                              const struct rb_metric *metric,
                                              struct rb_evidence evidence, enum pairing pairing) {
    struct rb_metric_record record = {
        .name = metric->name,
        .verdict = RB_VERDICT_SAME,
        .ratio = {exp(evidence.centre), exp(evidence.claim_low), exp(evidence.pass_high)},
        .limit = limit_for(comparison, metric, exp(evidence.baseline)),
    };
    const double limit = log(record.limit);
    if (evidence.claim_low > limit) {
        record.verdict = metric->red;
        record.reason = why_red(comparison, metric, evidence);
        record.unsettled = metric->sampling.source == RB_FROM_LAUNCHES &&
                           evidence.launches < FEWEST_LAUNCHES_FOR_RED;
    } else if (!passes(comparison, &metric->sampling, evidence, limit, pairing)) {
        record.verdict = RB_VERDICT_INCONCLUSIVE;
        record.reason = why_undecided(comparison, metric, evidence, pairing);
        record.unsettled = true;
    } else if (evidence.centre < -limit && evidence.claim_high < 0) {
        record.verdict = RB_VERDICT_FASTER;
    } else {
        record.unsettled = evidence.centre < -limit && metric == &rb_metrics[RB_METRIC_TIME];
    }
    return record;
}

/* Goes through the looks in their order, and the first that decides stands. Samples that were taken
 * for another metric's sake can then neither dilute a red nor give a false alarm another chance. */
static struct rb_metric_record judge_by_looks(const struct rb_comparison_record *comparison,
                                              const struct rb_metric *metric) {
    const size_t launches = rb_paired_launches(comparison, metric);
    struct rb_metric_record record = {.verdict = RB_VERDICT_INCONCLUSIVE, .unsettled = true};
    size_t look = 0;
    do {
        look = MIN(rb_look_after(comparison, look), launches);
        const struct rb_metric_record next = judge_evidence(
            comparison, metric,
            rb_paired_evidence(comparison, metric, look, share_of(comparison, metric)), PAIRED);
        /* After a pass, later looks can only upgrade it to "faster". */
        if (record.verdict != RB_VERDICT_SAME || next.verdict >= RB_VERDICT_SAME)
            record = next;
        else
            record.unsettled = false;
    } while (record.unsettled && look < launches);
    return record;
}

/* With too few long runs for an interval, the metric passes if no run is over the limit. */
static struct rb_metric_record screen_long_runs(const struct rb_comparison_record *comparison,
                                                const struct rb_metric *metric) {
    const size_t runs = rb_paired_launches(comparison, metric);
    struct rb_metric_record record = judge_by_looks(comparison, metric);
    const GArray *a = rb_metric_samples(metric, &comparison->baseline);
    const GArray *b = rb_metric_samples(metric, &comparison->candidate);
    record.unsettled = false;
    for (size_t i = 0; i < runs; i++)
        record.unsettled |=
            g_array_index(b, double, i) > record.limit * g_array_index(a, double, i);
    record.verdict = record.unsettled ? RB_VERDICT_INCONCLUSIVE : RB_VERDICT_SAME;
    record.reason =
        record.unsettled
            ? rb_intern_printf("%s: a long run was over the limit, and %zu cannot settle that",
                               metric->name, runs)
            : NULL;
    return record;
}

/* For a metric without an interval. The machine can only add time to a call, so the candidate's
 * true value is at most what was seen. The baseline's is at least its median call, which stands in
 * until there are enough runs to know it. */
static struct rb_metric_record judge_upper_bound(const struct rb_comparison_record *comparison,
                                                 const struct rb_metric *metric) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    const bool is_known = rb_paired_launches(comparison, metric) >= RB_RUNS_FOR_WORST;
    const double before = is_known ? metric->read(a) : a->median_s, after = metric->read(b);
    const double ratio = is_known ? after / before : 0;
    struct rb_metric_record record = {
        .name = metric->name,
        .verdict = RB_VERDICT_SAME,
        .ratio = {ratio, ratio, ratio},
        .limit = limit_for(comparison, metric, before) * (1 + comparison->drift),
    };
    if (!(after > record.limit * before))
        return record;
    const size_t runs = rb_metric_samples(metric, b)->len;
    record.reason = change_text(comparison, metric, before, after);
    record.unsettled = runs < RB_RUNS_TO_CONFIRM;
    record.verdict = record.unsettled ? RB_VERDICT_INCONCLUSIVE : metric->red;
    if (record.unsettled)
        record.reason = rb_intern_printf("%s, but in only %zu long runs", record.reason, runs);
    return record;
}

static struct rb_metric_record judge_sampled(const struct rb_comparison_record *comparison,
                                             const struct rb_metric *metric, enum pairing pairing,
                                             uint32_t candidate_rounds) {
    if (metric->sampling.is_upper_bound)
        return judge_upper_bound(comparison, metric);
    if (pairing == TIMED_APART)
        return judge_evidence(comparison, metric,
                              rb_unpaired_evidence(comparison, candidate_rounds, metric,
                                                   share_of(comparison, metric)),
                              pairing);
    const bool has_few_long_runs = metric->sampling.source == RB_FROM_LONG_RUNS &&
                                   rb_paired_launches(comparison, metric) < RB_RUNS_TO_CONFIRM;
    return has_few_long_runs ? screen_long_runs(comparison, metric)
                             : judge_by_looks(comparison, metric);
}

static void apply_confounder(const struct rb_comparison_record *comparison,
                             const struct rb_metric *metric, struct rb_metric_record *record) {
    const char *confounder = metric->confounder != NULL ? metric->confounder(comparison) : NULL;
    if (confounder != NULL && rb_verdict_is_red(record->verdict)) {
        record->verdict = RB_VERDICT_INCONCLUSIVE;
        record->reason = rb_joined(record->reason, ", ", confounder);
    }
}

static struct rb_metric_record judge_exact(const struct rb_comparison_record *comparison,
                                           const struct rb_metric *metric) {
    const double ratio = metric->read(&comparison->candidate) / metric->read(&comparison->baseline);
    const char *excess = metric->exceeds(comparison);
    return (struct rb_metric_record){
        .name = metric->name,
        .verdict = excess != NULL ? metric->red : RB_VERDICT_SAME,
        .reason = excess,
        .ratio = isnormal(ratio) ? (struct rb_ratio){ratio, ratio, ratio} : (struct rb_ratio){0},
    };
}

static void judge_metrics(struct rb_comparison_record *comparison, enum pairing pairing,
                          uint32_t candidate_rounds) {
    comparison->metrics = g_array_new(FALSE, FALSE, sizeof(struct rb_metric_record));
    for (size_t id = 0; id < rb_metric_count; id++) {
        const struct rb_metric *metric = &rb_metrics[id];
        if (!is_judged(comparison, id) || (pairing == UNTIMED && rb_metric_is_sampled(metric)))
            continue;
        struct rb_metric_record record = {.name = metric->name};
        if (!both_have(comparison, metric)) {
            record.verdict = RB_VERDICT_INCONCLUSIVE;
            record.reason = rb_intern_printf("%s: a side did not record it", metric->name);
        } else if (rb_metric_is_sampled(metric)) {
            record = judge_sampled(comparison, metric, pairing, candidate_rounds);
        } else {
            record = judge_exact(comparison, metric);
        }
        apply_confounder(comparison, metric, &record);
        g_array_append_val(comparison->metrics, record);
    }
}

/* The worst metric decides, and only `time` makes a case faster. The reason names every red metric,
 * or else the first that is undecided. */
static void decide_by_metrics(struct rb_comparison_record *comparison) {
    const struct rb_metric_record *time = rb_judged(comparison, &rb_metrics[RB_METRIC_TIME]);
    const bool time_is_red = time != NULL && rb_verdict_is_red(time->verdict);
    enum rb_verdict worst = time != NULL ? time->verdict : RB_VERDICT_SAME;
    const char *red = NULL, *undecided = NULL;
    for (size_t id = 0; id < rb_metric_count; id++) {
        const struct rb_metric_record *record = rb_judged(comparison, &rb_metrics[id]);
        if (record == NULL || record->verdict >= RB_VERDICT_SAME)
            continue;
        worst = MIN(worst, record->verdict);
        if (!rb_verdict_is_red(record->verdict))
            undecided = undecided != NULL ? undecided : record->reason;
        else if (!(time_is_red && rb_metrics[id].follows_time))
            red = rb_joined(red, "; ", record->reason);
    }
    decide(comparison, worst, red != NULL ? red : undecided);
}

static void refuse_excess_cpus(struct rb_comparison_record *comparison) {
    const bool baseline = comparison->baseline.excess_cpus;
    const bool candidate = comparison->candidate.excess_cpus;
    if (!(baseline || candidate) || rb_verdict_is_red(comparison->verdict))
        return;
    const char *who = candidate ? "the candidate" : "the baseline";
    decide(comparison, RB_VERDICT_INCONCLUSIVE,
           rb_intern_printf("%s used more CPUs than --threads gave",
                            baseline && candidate ? "both sides" : who));
    for (guint i = 0; i < comparison->metrics->len; i++) {
        struct rb_metric_record *record =
            &g_array_index(comparison->metrics, struct rb_metric_record, i);
        if (record->verdict == RB_VERDICT_FASTER)
            record->verdict = RB_VERDICT_INCONCLUSIVE;
    }
}

static void judge_timed(struct rb_comparison_record *comparison, enum pairing pairing,
                        uint32_t candidate_rounds) {
    const struct rb_metric *time = &rb_metrics[RB_METRIC_TIME];
    if (decide_by_status(comparison))
        return;
    if (!both_have(comparison, time)) {
        decide(comparison, RB_VERDICT_INCONCLUSIVE, "a side was checked but not timed");
        return;
    }
    judge_metrics(comparison, pairing, candidate_rounds);
    decide_by_metrics(comparison);
    if (rb_needs_times(comparison->to_judge))
        refuse_excess_cpus(comparison);
    /* The ratio of the times is given even if they are not judged. */
    const struct rb_metric_record *judged = rb_judged(comparison, time);
    comparison->ratio = judged != NULL
                            ? judged->ratio
                            : judge_sampled(comparison, time, pairing, candidate_rounds).ratio;
}

void rb_judge_paired(struct rb_comparison_record *comparison) {
    judge_timed(comparison, PAIRED, comparison->rounds);
}

void rb_judge_unpaired(struct rb_comparison_record *comparison, uint32_t candidate_rounds) {
    judge_timed(comparison, TIMED_APART, candidate_rounds);
}

/* Once a case is red, more samples are taken only to confirm that, and for two figures of its
 * report: the ratio of the times, and a worst call that is not just the machine's stall. */
static bool matters_after_red(const struct rb_comparison_record *comparison, size_t id,
                              const struct rb_metric_record *record) {
    if (rb_metrics[id].sampling.is_upper_bound)
        return rb_paired_launches(comparison, &rb_metrics[id]) < RB_RUNS_FOR_WORST;
    return id == RB_METRIC_TIME || rb_verdict_is_red(record->verdict);
}

bool rb_needs_more(const struct rb_comparison_record *comparison, enum rb_source source) {
    for (size_t id = 0; id < rb_metric_count; id++) {
        const struct rb_metric_record *record = rb_judged(comparison, &rb_metrics[id]);
        if (record != NULL && record->unsettled && rb_metrics[id].sampling.source == source &&
            (!rb_verdict_is_red(comparison->verdict) || matters_after_red(comparison, id, record)))
            return true;
    }
    return false;
}

void rb_judge_untimed(struct rb_comparison_record *comparison) {
    if (decide_by_status(comparison))
        return;
    const bool timed = comparison->baseline.samples_s != NULL;
    if (timed != (comparison->candidate.samples_s != NULL)) {
        decide(comparison, RB_VERDICT_INCONCLUSIVE, "one side was only checked, and has no memory");
        return;
    }
    judge_metrics(comparison, UNTIMED, 0);
    decide_by_metrics(comparison);
    if (comparison->verdict != RB_VERDICT_SAME)
        return;
    if (!timed)
        comparison->reason = "status alone: a check records no memory";
    else if (comparison->metrics->len == 0)
        comparison->reason = "status alone: neither times nor memory were compared";
    else
        comparison->reason = "times were not compared";
}

void rb_judge_incomparable(struct rb_comparison_record *comparison, const char *reason) {
    if (!decide_by_status(comparison))
        decide(comparison, RB_VERDICT_INCONCLUSIVE, reason);
}

void rb_apply_accepted_growth(struct rb_comparison_record *comparison) {
    const struct rb_accepted_growth *accepted_growth =
        g_steal_pointer(&comparison->accepted_growth);
    if (accepted_growth == NULL || comparison->metrics == NULL ||
        comparison->verdict <= RB_VERDICT_INCONCLUSIVE)
        return;
    rb_judge_paired(comparison);
    if (rb_verdict_is_red(comparison->verdict)) {
        comparison->accepted = accepted_growth->title;
    } else if (comparison->verdict == RB_VERDICT_INCONCLUSIVE) {
        comparison->accepted_growth = accepted_growth;
        rb_judge_paired(comparison);
        comparison->accepted_growth = NULL;
        comparison->reason = rb_joined("within what is accepted by", " ", accepted_growth->title);
    }
}

void rb_apply_status_rules(struct rb_comparison_record *comparison,
                           const struct rb_gate_settings *settings) {
    if (settings->allow_fixed && comparison->verdict == RB_VERDICT_WRONG &&
        comparison->candidate.status == RB_PASS)
        comparison->verdict = RB_VERDICT_FIXED;
    comparison->required |= settings->strict && comparison->verdict == RB_VERDICT_NOT_COMPARED;
}

int rb_compare_verdicts(const struct rb_comparison_record *a,
                        const struct rb_comparison_record *b) {
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    return (a->ratio.value < b->ratio.value) - (a->ratio.value > b->ratio.value);
}

static int worst_first(const void *a, const void *b) {
    return rb_compare_verdicts(*(void *const *)a, *(void *const *)b);
}

void rb_sort_worst_first(GPtrArray *comparisons) {
    g_ptr_array_sort(comparisons, worst_first);
}

void rb_explain_sides(struct rb_comparison_record *comparison, const char *baseline_reason,
                      const char *candidate_reason) {
    const bool blames_candidate = rb_outcome_is_wrong(comparison->candidate.status) ||
                                  comparison->verdict == RB_VERDICT_MISSING;
    const struct rb_side_record *side =
        blames_candidate ? &comparison->candidate : &comparison->baseline;
    const char *reason = blames_candidate ? candidate_reason : baseline_reason;
    if (side->status != RB_PASS)
        comparison->reason =
            rb_intern_printf("%s %s: %s", blames_candidate ? "candidate" : "baseline",
                             rb_outcome_name(side->status), reason != NULL ? reason : "");
}
