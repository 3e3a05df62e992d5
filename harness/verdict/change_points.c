/* Finds the commits of a history at which a case may have changed. */
#include "verdict/change_points.h"

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "verdict/metrics.h"
#include "verdict/verdict.h"
#include "wording/names.h"

/* A step of this share of a metric's limit is suspected. It is under 1 because both ratios carry
 * noise, and a needless suspicion costs only time. */
#define SUSPICIOUS_SHARE (2.0 / 3)

const struct rb_comparison_record *rb_last_timed(const rb_timeline *timeline, uint64_t position,
                                                 const struct rb_comparison_record *comparison) {
    for (size_t i = timeline != NULL ? timeline->commits->len : 0; i-- > 0;) {
        const struct rb_comparison_record *earlier =
            rb_same_case_in(rb_commit_at(timeline, i)->against_anchor, comparison);
        if (rb_commit_at(timeline, i)->position < position && earlier != NULL &&
            earlier->ratio.value > 0)
            return earlier;
    }
    return NULL;
}

const struct rb_commit_record *rb_first_to_pass(const rb_timeline *timeline, uint64_t position,
                                                const struct rb_comparison_record *comparison) {
    for (size_t i = 0; timeline != NULL && i < timeline->commits->len; i++) {
        const struct rb_commit_record *commit = rb_commit_at(timeline, i);
        const struct rb_comparison_record *earlier =
            rb_same_case_in(commit->against_anchor, comparison);
        if (commit->position < position && earlier != NULL && earlier->candidate.status == RB_PASS)
            return commit;
    }
    return NULL;
}

/* The growth of an exact metric, if it exceeds the comparison's thresholds. */
static const char *growth_between(const struct rb_metric *metric,
                                  struct rb_comparison_record comparison,
                                  const struct rb_side_record *from,
                                  const struct rb_side_record *to) {
    comparison.baseline = *from;
    comparison.candidate = *to;
    return metric->exceeds(&comparison);
}

/* 1 if the record has no ratio, as when `worst` passed before there were enough long runs to
 * measure it. */
static double ratio_in(const struct rb_metric_record *record) {
    return record != NULL && record->ratio.value > 0 ? record->ratio.value : 1;
}

static bool may_differ(const struct rb_metric *metric, const struct rb_comparison_record *earlier,
                       const struct rb_comparison_record *later) {
    if (!rb_metric_is_sampled(metric)) {
        const struct rb_side_record *before =
            earlier != NULL ? &earlier->candidate : &later->baseline;
        return growth_between(metric, *later, before, &later->candidate) != NULL ||
               growth_between(metric, *later, &later->candidate, before) != NULL;
    }
    const struct rb_metric_record *now = rb_judged(later, metric);
    const struct rb_metric_record *before = earlier != NULL ? rb_judged(earlier, metric) : NULL;
    const double step = log(ratio_in(now) / ratio_in(before));
    return fabs(step) > SUSPICIOUS_SHARE * log(now->limit) + metric->sampling.bound_slack / 2;
}

rb_metric_set rb_suspected_changes(const struct rb_comparison_record *earlier,
                                   const struct rb_comparison_record *later) {
    rb_metric_set suspected = 0;
    for (size_t id = 0; id < rb_metric_count; id++)
        if (rb_judged(later, &rb_metrics[id]) != NULL &&
            may_differ(&rb_metrics[id], earlier, later))
            suspected |= rb_metric_bit(id);
    return suspected;
}

/* Leaves `word` NULL if the metric has not improved. */
static void describe_gain(struct rb_change *change, const struct rb_metric *metric) {
    const struct rb_comparison_record *gate = change->comparison;
    const struct rb_metric_record *judged = rb_judged(gate, metric);
    if (judged == NULL || metric->follows_time)
        return;
    if (rb_metric_is_sampled(metric) && judged->verdict == RB_VERDICT_FASTER) {
        change->word = rb_verdict_words(RB_VERDICT_FASTER);
        change->size = rb_joined(metric->name, " ", rb_format_change(judged->ratio.value).text);
    } else if (!rb_metric_is_sampled(metric) &&
               growth_between(metric, *gate, &gate->candidate, &gate->baseline) != NULL) {
        const double before = metric->read(&gate->baseline), after = metric->read(&gate->candidate);
        change->word = rb_joined("less", " ", metric->name);
        change->size = after < before ? rb_intern_printf("from %s to %s", metric->format(before),
                                                         metric->format(after))
                                      : "as measured";
    }
}

static void describe_gate(struct rb_change *change) {
    const struct rb_comparison_record *gate = change->comparison;
    if (gate->metrics == NULL)
        return;
    change->worse = rb_verdict_is_red(gate->verdict);
    if (change->worse) {
        change->word = rb_verdict_words(gate->verdict);
        change->size = gate->reason;
    }
    for (size_t id = 0; change->word == NULL && id < rb_metric_count; id++)
        describe_gain(change, &rb_metrics[id]);
}

/* A case that was skipped, as for memory, says nothing of its commit. */
static void describe_status(struct rb_change *change, enum rb_outcome before) {
    const enum rb_outcome now = change->comparison->candidate.status;
    if (now == before || now == RB_SKIPPED || before == RB_SKIPPED ||
        (rb_outcome_is_wrong(now) && rb_outcome_is_wrong(before)))
        return;
    change->worse = now != RB_PASS;
    if (now == RB_PASS)
        change->word = before == RB_UNSUPPORTED ? "supported" : rb_verdict_words(RB_VERDICT_FIXED);
    else
        change->word =
            rb_verdict_words(now == RB_UNSUPPORTED ? RB_VERDICT_MISSING : RB_VERDICT_WRONG);
    change->size = change->worse ? change->comparison->reason : NULL;
}

/* What was last seen of one case, and at which positions. */
struct last_seen {
    enum rb_outcome status;
    uint64_t ran, timed;
};

static void add_change(GArray *changes, const struct rb_change *change) {
    if (change->word != NULL)
        g_array_append_vals(changes, change, 1);
}

static void add_changes(GArray *changes, const struct rb_commit_record *commit,
                        const struct rb_comparison_record *comparison, struct last_seen *last) {
    struct rb_change status = {commit, comparison, .suspects = commit->position - last->ran};
    describe_status(&status, last->status);
    add_change(changes, &status);

    struct rb_change figure = {commit, rb_same_case_in(commit->against_earlier, comparison),
                               .suspects = commit->position - last->timed};
    if (figure.comparison != NULL)
        describe_gate(&figure);
    add_change(changes, &figure);

    if (comparison->candidate.status != RB_SKIPPED) {
        last->status = comparison->candidate.status;
        last->ran = commit->position;
    }
    /* The first commit to pass a case is what later ones are timed against. */
    if (comparison->ratio.value > 0 ||
        (last->timed == 0 && comparison->candidate.status == RB_PASS))
        last->timed = commit->position;
}

GArray *rb_change_points(const rb_timeline *timeline) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct rb_change));
    g_autoptr(GHashTable) cases = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < timeline->commits->len; i++) {
        const struct rb_commit_record *commit = rb_commit_at(timeline, i);
        for (size_t k = 0; k < rb_length(commit->against_anchor); k++) {
            const struct rb_comparison_record *comparison =
                rb_comparison_at(commit->against_anchor, k);
            char *key = (char *)rb_case_key(comparison);
            const struct last_seen at_anchor = {.status = comparison->baseline.status};
            if (!g_hash_table_contains(cases, key))
                g_hash_table_insert(cases, key, g_memdup2(&at_anchor, sizeof at_anchor));
            add_changes(changes, commit, comparison, g_hash_table_lookup(cases, key));
        }
    }
    return changes;
}

static const void *commit_of(const void *change) {
    return ((const struct rb_change *)change)->commit;
}

static int worse_first(const void *a, const void *b) {
    const struct rb_change *left = *(void *const *)a, *right = *(void *const *)b;
    if (left->worse != right->worse)
        return left->worse ? -1 : 1;
    return rb_compare_verdicts(left->comparison, right->comparison);
}

GPtrArray *rb_changes_by_commit(GArray *changes) {
    g_autoptr(GPtrArray) all = rb_pointers_to(changes);
    GPtrArray *groups = rb_group_by(all, commit_of);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_sort(groups->pdata[i], worse_first);
    return groups;
}

static const void *word_of(const void *change) {
    return rb_intern(((const struct rb_change *)change)->word);
}

GHashTable *rb_change_words(GArray *changes) {
    GHashTable *words = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) commits = rb_changes_by_commit(changes);
    for (guint i = 0; i < commits->len; i++)
        g_hash_table_insert(words, (void *)commit_of(rb_first_of(commits, i)),
                            (void *)rb_list_distinct(commits->pdata[i], word_of));
    return words;
}
