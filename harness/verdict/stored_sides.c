/* Keeps a comparison of stored results from judging anything but the candidate's own build. */
#include "verdict/stored_sides.h"

#include "store/code.h"
#include "store/gaps.h"
#include "store/identity.h"

/* A run without an id is identified by its file. */
static bool has_run(const rb_results *results, const struct rb_run_record *run) {
    for (guint i = 0; i < results->runs->len; i++) {
        const struct rb_run_record *own = results->runs->pdata[i];
        if (own->id == run->id && (run->id != NULL || own->source == run->source))
            return true;
    }
    return false;
}

static bool has_runs_beside(const rb_results *results, const rb_results *other) {
    for (guint i = 0; i < results->runs->len; i++)
        if (!has_run(other, results->runs->pdata[i]))
            return true;
    return false;
}

static void remove_runs_of(const rb_results *other, rb_results *results) {
    for (guint i = results->runs->len; i-- > 0;)
        if (has_run(other, results->runs->pdata[i]))
            rb_results_remove_run(results, i);
}

bool rb_separate_sides(rb_results *baseline, rb_results *candidate) {
    g_autoptr(GPtrArray) runs = rb_runs_oldest_first(candidate->runs);
    if (runs->len == 0 || !has_run(baseline, runs->pdata[runs->len - 1]))
        remove_runs_of(baseline, candidate);
    else if (has_runs_beside(baseline, candidate))
        remove_runs_of(candidate, baseline);
    else
        return false;
    return true;
}

/* The latest of these runs, which are oldest first, that has the label; or NULL. With a verb, only
 * its runs count. */
static const struct rb_run_record *latest_with(const GPtrArray *runs, const char *label,
                                               const char *verb) {
    for (guint i = runs->len; i-- > 0;) {
        const struct rb_run_record *run = runs->pdata[i];
        if (rb_impl_of(run, label) != NULL && (verb == NULL || run->verb == verb))
            return run;
    }
    return NULL;
}

static bool are_shards_of_a_sweep(const struct rb_run_record *a, const struct rb_run_record *b) {
    return a->sweep == b->sweep && a->shard_count == b->shard_count &&
           a->shard_index != b->shard_index;
}

static bool is_other_build(const struct rb_run_record *run, const struct rb_run_record *latest,
                           const char *label) {
    const struct rb_impl_record *then = rb_impl_of(run, label), *now = rb_impl_of(latest, label);
    if (are_shards_of_a_sweep(run, latest))
        return rb_difference_of_shards(then, now) != NULL;
    return then->env != now->env || rb_code_difference(then, now) != NULL;
}

/* Whether `latest` was cut short, so that it might have replaced the results of `run`. Those must
 * not fill its gaps: the same files may be another kernel under another environment, and a record
 * need not say what was loaded. */
static bool was_to_be_replaced(const rb_results *results, const struct rb_run_record *run,
                               const struct rb_run_record *latest) {
    if (run == latest || are_shards_of_a_sweep(run, latest) ||
        (latest->resumed && latest->source == run->source))
        return false;
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    for (guint i = 0; i < results->runs->len; i++) {
        struct rb_run_record *attempt = results->runs->pdata[i];
        if (attempt == latest || (latest->resumed && attempt->source == latest->source))
            g_ptr_array_add(attempts, attempt);
    }
    g_autoptr(GPtrArray) gaps = rb_find_gaps(results, attempts, false);
    return gaps->len > 0;
}

/* The records of the implementations whose results no longer count. */
static GHashTable *find_outdated(const rb_results *results) {
    GHashTable *outdated = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) runs = rb_runs_oldest_first(results->runs);
    for (guint i = 0; i < runs->len; i++) {
        const struct rb_run_record *run = runs->pdata[i];
        for (size_t k = 0; k < rb_length(run->impls); k++) {
            const char *label = rb_impl_at(run, k)->label;
            if (is_other_build(run, latest_with(runs, label, NULL), label) ||
                was_to_be_replaced(results, run, latest_with(runs, label, run->verb)))
                g_hash_table_add(outdated, rb_impl_at(run, k));
        }
    }
    return outdated;
}

void rb_keep_latest_builds(rb_results *candidate) {
    g_autoptr(GHashTable) outdated = find_outdated(candidate);
    /* This comes first, so that a failure which an older build has repaired does not come back. */
    g_autoptr(GPtrArray) all = rb_oldest_first(candidate->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    g_autoptr(GHashTable) standing = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < latest->len; i++)
        g_hash_table_add(standing, latest->pdata[i]);
    for (guint i = candidate->results->len; i-- > 0;) {
        const struct rb_result_record *result =
            &g_array_index(candidate->results, struct rb_result_record, i);
        if (!g_hash_table_contains(standing, result) ||
            (!rb_outcome_is_wrong(result->status) &&
             g_hash_table_contains(outdated, rb_impl_of(result->run, result->impl))))
            g_array_remove_index(candidate->results, i);
    }
}

bool rb_sides_have_same_code(const rb_results *baseline, const rb_results *candidate) {
    g_autoptr(GPtrArray) earlier = rb_runs_oldest_first(baseline->runs);
    g_autoptr(GPtrArray) later = rb_runs_oldest_first(candidate->runs);
    const struct rb_run_record *run = later->len > 0 ? later->pdata[later->len - 1] : NULL;
    for (size_t i = 0; run != NULL && i < rb_length(run->impls); i++) {
        const struct rb_impl_record *impl = rb_impl_at(run, i);
        const struct rb_run_record *other = latest_with(earlier, impl->label, NULL);
        if (other == NULL || impl->code == NULL || rb_impl_of(other, impl->label)->code == NULL ||
            is_other_build(other, run, impl->label))
            return false;
    }
    return run != NULL && rb_length(run->impls) > 0;
}
