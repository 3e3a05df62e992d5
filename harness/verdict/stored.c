/* Selects and pairs the stored results of two sides, allows for drift, and judges each pair. */
#include "verdict/stored.h"

#include "base/error.h"
#include "base/text.h"
#include "store/matching.h"
#include "store/summary.h"
#include "store/upgrade.h"
#include "wording/names.h"

/* Between two runs a shared machine can change by this much in ways that the calibration loop does
 * not feel. */
#define UNSEEN_DRIFT 0.10

struct gate {
    const struct rb_gate_settings *settings;
    GHashTable *cases; /* A GPtrArray of the named cases for each id; NULL if none are named. */
    GHashTable *ran;   /* The labels that ran one of the candidate's cases. */
    GPtrArray *idle;   /* Those that a candidate's run named, and that ran no case at all. */
    bool no_times, several_runs;
    uint64_t family;
};

static GHashTable *index_cases(const GArray *cases) {
    GHashTable *by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < cases->len; i++) {
        struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        char *id = (char *)rb_intern_taking(rb_case_id(c));
        if (!g_hash_table_contains(by_id, id))
            g_hash_table_insert(by_id, id, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_id, id), c);
    }
    return by_id;
}

/* How well a case from the command line matches a result with its id: 0 for not at all, and more
 * for a closer match. A case line matches any tensor file of its shape. A file matches by its
 * content, or else by its path. */
static size_t naming(const struct rb_case *c, const struct rb_result_record *result) {
    if (c->file == NULL)
        return 1;
    if (result->file == NULL)
        return 0;
    if (c->file_digest != NULL && c->file_digest == result->file_digest)
        return SIZE_MAX;
    const bool by_path = result->file_digest == NULL || c->file == result->file;
    return by_path ? 2 * rb_shared_path_ending(c->file, result->file) : 0;
}

static const struct rb_case *case_for(const struct gate *gate,
                                      const struct rb_result_record *result) {
    const GPtrArray *cases =
        gate->cases != NULL ? g_hash_table_lookup(gate->cases, result->case_id) : NULL;
    const struct rb_case *best = NULL;
    for (guint i = 0; cases != NULL && i < cases->len; i++) {
        if (naming(cases->pdata[i], result) > (best != NULL ? naming(best, result) : 0))
            best = cases->pdata[i];
    }
    return best;
}

static GPtrArray *select_latest(const struct gate *gate, const rb_results *results) {
    const char *const *impls = gate->settings->impls;
    g_autoptr(GPtrArray) all = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < latest->len; i++) {
        const struct rb_result_record *result = latest->pdata[i];
        if ((impls == NULL || g_strv_contains(impls, result->impl)) &&
            (gate->cases == NULL || case_for(gate, result) != NULL) &&
            (!result->corner || rb_outcome_is_wrong(result->status)))
            g_ptr_array_add(selected, latest->pdata[i]);
    }
    return selected;
}

/* What was asked for and is in neither file would otherwise pass unseen. */
static bool selection_exists(const struct gate *gate, const rb_results *const files[2],
                             GError **error) {
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL); /* Labels and cases. */
    for (size_t side = 0; side < 2; side++) {
        for (guint i = 0; i < files[side]->results->len; i++) {
            const struct rb_result_record *result =
                &g_array_index(files[side]->results, struct rb_result_record, i);
            g_hash_table_add(found, (char *)result->impl);
            g_hash_table_add(found, (void *)case_for(gate, result));
        }
    }
    const struct rb_gate_settings *settings = gate->settings;
    for (const char *const *impl = settings->impls; impl != NULL && *impl != NULL; impl++) {
        if (!g_hash_table_contains(found, rb_intern(*impl)))
            return rb_bad_input(error, "--impl %s: neither file has that label", *impl);
    }
    for (size_t i = 0; i < rb_length(settings->cases); i++) {
        const struct rb_case *c = &g_array_index(settings->cases, struct rb_case, i);
        if (!g_hash_table_contains(found, c))
            return rb_bad_input(error, "neither file has the case %s",
                                rb_case_title(NULL, c->file, rb_intern_taking(rb_case_id(c))));
    }
    return true;
}

static bool times_are_comparable(const struct rb_result_record *a, const struct rb_result_record *b,
                                 GError **error) {
    static const char remedy[] = "--no-times gates status and memory alone, and --any-machine "
                                 "compares the times anyway";
    if (!rb_same_cpu(a->run, b->run))
        return rb_bad_input(error, "the times come from different CPUs, '%s' and '%s'; %s",
                            a->run->machine.cpu, b->run->machine.cpu, remedy);
    return a->threads == b->threads ||
           rb_bad_input(error, "the times come from different thread counts, %u and %u; %s",
                        a->threads, b->threads, remedy);
}

static bool both_are_timed(const struct rb_result_record *a, const struct rb_result_record *b) {
    return a->time.samples_s != NULL && b->time.samples_s != NULL;
}

static void judge(struct rb_comparison_record *comparison, const struct rb_result_record *a,
                  const struct rb_result_record *b, bool no_times) {
    const double calibrations = b->time.calibration_s / a->time.calibration_s;
    /* A copy of the baseline, or another implementation from the same rounds. */
    const bool taken_together = both_are_timed(a, b) && a->run->id == b->run->id &&
                                a->time.rounds == b->time.rounds && calibrations == 1;
    if (no_times) {
        rb_judge_untimed(comparison);
    } else if (both_are_timed(a, b) && rb_why_incomparable(a, b) != NULL) {
        rb_judge_incomparable(comparison, rb_why_incomparable(a, b));
    } else if (taken_together) {
        /* The launches are all there already, so an earlier look would save no time. */
        comparison->first_look = RB_FIRST_TRIMMED_LOOK;
        rb_judge_paired(comparison);
        return;
    } else {
        const double seen = isnormal(calibrations) ? fmax(calibrations, 1 / calibrations) : 1;
        comparison->drift = (1 + UNSEEN_DRIFT) * seen - 1;
        rb_judge_unpaired(comparison, b->time.rounds);
    }
    /* Samples stay only where they pair up; the others are in the files that were compared. */
    rb_side_record_clear(&comparison->baseline);
    rb_side_record_clear(&comparison->candidate);
}

static const char *reason_of(const struct gate *gate, const struct rb_result_record *result) {
    if (!gate->several_runs || result->run == NULL || result->run->source == NULL)
        return result->reason;
    return rb_joined(result->reason, " ", rb_intern_printf("(in %s)", result->run->source));
}

/* The entry of --known, if it accepts every side that is wrong. */
static const char *acceptance(const struct rb_result_record *a, const struct rb_result_record *b) {
    if (!rb_outcome_is_wrong(a->status))
        return rb_outcome_is_wrong(b->status) ? b->accepted : NULL;
    return rb_outcome_is_wrong(b->status) && b->accepted == NULL ? NULL : a->accepted;
}

/* Why a case that was not compared cannot pass as a new one, or NULL. */
static const char *why_not_new(const struct gate *gate, struct rb_pair pair, const char *impl) {
    if (pair.baseline == NULL && gate->settings->partial_baseline)
        return "the baseline is incomplete, and lacks it";
    if (g_ptr_array_find(gate->idle, impl, NULL) ||
        (gate->settings->impls != NULL && !g_hash_table_contains(gate->ran, impl)))
        return rb_intern_printf("%s was named and ran no case", impl);
    return NULL;
}

static bool compare_pair(const struct gate *gate, struct rb_pair pair, GArray *comparisons,
                         GError **error) {
    const struct rb_result_record *either = pair.baseline != NULL ? pair.baseline : pair.candidate;
    g_assert(either != NULL);
    const struct rb_result_record absent = {
        .impl = either->impl,
        .status = RB_SKIPPED,
        .reason = either->file_digest != NULL ? "its file has no result for these tensors"
                                              : "its file has no such result",
    };
    const struct rb_result_record *a = pair.baseline != NULL ? pair.baseline : &absent;
    const struct rb_result_record *b = pair.candidate != NULL ? pair.candidate : &absent;
    if (both_are_timed(a, b) && !gate->no_times && !gate->settings->any_machine &&
        !times_are_comparable(a, b, error))
        return false;

    struct rb_comparison_record comparison = {
        .case_id = either->case_id,
        .name = either->name,
        .file = either->file,
        .file_digest = either->file_digest,
        .threads = either->threads,
        .accepted = acceptance(a, b),
        .family = gate->family,
    };
    rb_set_sides(&comparison, a, b);
    rb_count_alike(&comparison, a, b);
    rb_set_thresholds(&comparison, gate->settings, case_for(gate, either));
    judge(&comparison, a, b, gate->no_times);
    rb_explain_sides(&comparison, reason_of(gate, a), reason_of(gate, b));
    if (comparison.verdict == RB_VERDICT_NOT_COMPARED && why_not_new(gate, pair, b->impl) != NULL) {
        comparison.verdict = RB_VERDICT_INCONCLUSIVE;
        comparison.reason = why_not_new(gate, pair, b->impl);
    }
    g_array_append_val(comparisons, comparison);
    return true;
}

bool rb_compare_stored(const rb_results *baseline, const rb_results *candidate,
                       const struct rb_gate_settings *settings, GArray *comparisons,
                       GError **error) {
    g_autoptr(GHashTable) cases = settings->cases != NULL ? index_cases(settings->cases) : NULL;
    g_autoptr(GHashTable) ran = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) all = rb_pointers_to(candidate->results);
    g_autoptr(GPtrArray) idle = rb_idle_impls(all);
    struct gate gate = {
        .settings = settings,
        .cases = cases,
        .ran = ran,
        .idle = idle,
        .no_times = settings->no_times || !rb_needs_times(settings->metrics),
        .several_runs = baseline->runs->len > 1 || candidate->runs->len > 1,
    };
    if (!selection_exists(&gate, (const rb_results *[]){baseline, candidate}, error))
        return false;
    g_autoptr(GPtrArray) left = select_latest(&gate, baseline);
    g_autoptr(GPtrArray) right = select_latest(&gate, candidate);
    g_autoptr(GArray) pairs = rb_match_results(left, right);
    for (guint i = 0; i < pairs->len; i++) {
        const struct rb_pair pair = g_array_index(pairs, struct rb_pair, i);
        gate.family += pair.baseline != NULL;
        if (pair.candidate != NULL && rb_result_ran(pair.candidate))
            g_hash_table_add(ran, (char *)pair.candidate->impl);
    }
    for (guint i = 0; i < pairs->len; i++) {
        if (!compare_pair(&gate, g_array_index(pairs, struct rb_pair, i), comparisons, error))
            return false;
    }
    return true;
}

/* Judges a live gate's file again. */

static rb_metric_set metrics_judged(const struct rb_comparison_record *comparison) {
    rb_metric_set set = 0;
    for (size_t id = 0; id < rb_metric_count; id++)
        set |= rb_judged(comparison, &rb_metrics[id]) != NULL ? rb_metric_bit(id) : 0;
    return set;
}

static void rejudge(struct rb_comparison_record *comparison,
                    const struct rb_gate_settings *settings) {
    if (settings->threshold >= 0 && !comparison->own_threshold)
        comparison->threshold = settings->threshold;
    if (settings->memory_threshold.share >= 0 && !comparison->own_memory_threshold) {
        comparison->memory_threshold = settings->memory_threshold.share;
        comparison->memory_threshold_bytes = settings->memory_threshold.bytes;
    }
    comparison->to_judge =
        settings->metrics_were_given ? settings->metrics : metrics_judged(comparison);

    const enum rb_verdict before = comparison->verdict;
    if (settings->no_times)
        rb_judge_untimed(comparison);
    else
        rb_judge_paired(comparison);
    if (comparison->verdict != before)
        comparison->accepted = NULL;
}

static void accept_baseline(const rb_results *results, const struct rb_comparison_record *fixed) {
    for (guint i = 0; i < results->results->len; i++) {
        struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        if (result->impl == fixed->baseline.impl && result->case_id == fixed->case_id &&
            result->file_digest == fixed->file_digest && result->threads == fixed->threads)
            result->accepted = rb_intern(RB_ACCEPTED_AS_FIXED);
    }
}

void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings) {
    for (guint i = 0; i < results->comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        if (comparison->baseline.samples_s != NULL && comparison->candidate.samples_s != NULL)
            rejudge(comparison, settings);
        rb_apply_status_rules(comparison, settings);
        if (comparison->verdict == RB_VERDICT_FIXED)
            accept_baseline(results, comparison);
    }
}
