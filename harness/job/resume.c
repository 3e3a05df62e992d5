#include "job/resume.h"

#include <string.h>

#include "analyze/identity.h"
#include "base/error.h"
#include "job/failures.h"
#include "job/run_record.h"

struct rb_earlier {
    GHashTable *statuses;    /* Of the results that stand, by the keys of their identities. */
    GHashTable *comparisons; /* The keys of those that stand. */
    bool failed;
};

static void *key_of(struct rb_identity identity) {
    return (void *)rb_identity_key(identity);
}

static const struct rb_impl_record *impl_at(const struct rb_run_record *run, size_t index) {
    return &g_array_index(run->impls, struct rb_impl_record, index);
}

static bool has_same_impls(const struct rb_run_record *run, const struct rb_run_record *earlier) {
    bool same = rb_length(earlier->impls) == run->impls->len;
    for (size_t i = 0; same && i < run->impls->len; i++)
        same = impl_at(run, i)->label == impl_at(earlier, i)->label &&
               impl_at(run, i)->env == impl_at(earlier, i)->env &&
               impl_at(run, i)->conventions == impl_at(earlier, i)->conventions;
    return same;
}

static bool has_old_digest(const struct rb_run_record *run) {
    return run->sweep != NULL && strlen(run->sweep) < RB_SWEEP_DIGITS;
}

/* An old digest cannot be compared, so the command and the records are, here and in is_planned. */
static bool is_same_sweep(const rb_job *job, const struct rb_run_record *run,
                          const struct rb_run_record *earlier) {
    if (run->shard_index != earlier->shard_index || run->shard_count != earlier->shard_count)
        return false;
    if (!has_old_digest(earlier))
        return run->sweep == earlier->sweep;
    return run->verb == earlier->verb && run->planned == earlier->planned &&
           has_same_impls(run, earlier) &&
           job->defining_values == job->defining_values_of(earlier->command);
}

static bool refuse(const rb_job *job, const struct rb_run_record *earlier, GError **error) {
    return rb_bad_input(error,
                        "cannot resume %s: its cases, tensor files, implementations or flags "
                        "differ. It was written by: %s",
                        job->out, earlier->command != NULL ? earlier->command : "something else");
}

static bool continues(const rb_job *job, const struct rb_run_record *run,
                      const struct rb_run_record *earlier, GError **error) {
    if (!is_same_sweep(job, run, earlier))
        return refuse(job, earlier, error);
    for (size_t i = 0; i < MIN(run->impls->len, rb_length(earlier->impls)); i++)
        if (impl_at(run, i)->sha256 != impl_at(earlier, i)->sha256 ||
            impl_at(run, i)->version != impl_at(earlier, i)->version)
            return rb_bad_input(
                error, "cannot resume %s: the plugin %s, or its version, has changed since",
                job->out, impl_at(run, i)->label);
    return true;
}

/* The job's cases, by the keys of their comparisons. */
static GHashTable *planned_cases(const rb_job *job) {
    GHashTable *cases = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->cases->len; i++)
        for (size_t k = 0; k < job->threads->len; k++)
            g_hash_table_insert(cases,
                                key_of(rb_case_identity(rb_job_case(job, i), job->checks.seed, NULL,
                                                        rb_job_threads(job, k))),
                                (void *)rb_job_case(job, i));
    return cases;
}

/* Old records do not say what a tensor file held, so those of one are never planned. */
static bool is_planned(const rb_job *job, const rb_results *results) {
    g_autoptr(GHashTable) cases = planned_cases(job);
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        struct rb_identity identity = rb_result_identity(result);
        identity.impl = NULL;
        if (!result->corner && !g_hash_table_contains(cases, key_of(identity)))
            return false;
    }
    for (size_t i = 0; i < results->comparisons->len; i++) {
        const struct rb_comparison_record *stored =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        struct rb_comparison_record now = {0};
        rb_set_thresholds(&now, &job->gate,
                          g_hash_table_lookup(cases, key_of(rb_comparison_identity(stored))));
        if (!G_APPROX_VALUE(now.threshold, stored->threshold, 1e-12) ||
            !G_APPROX_VALUE(now.memory_threshold, stored->memory_threshold, 1e-12) ||
            now.memory_threshold_bytes != stored->memory_threshold_bytes)
            return false;
    }
    return true;
}

/* What the moment decided is done again: a killed worker, or a case that was not admitted. Any
 * other failure stands, or repeating a command would wash out the rare ones. */
static bool stands(const rb_job *job, const struct rb_result_record *result) {
    if (rb_was_killed(result) || (result->status == RB_SKIPPED && result->checks == NULL))
        return false;
    if (g_strcmp0(result->accepted, RB_ACCEPTED_AS_FIXED) == 0)
        return true;
    return (rb_known_accepts(job->known, result) != NULL) == (result->accepted != NULL);
}

static bool find_status(const rb_earlier *earlier, struct rb_identity identity,
                        enum rb_outcome *status) {
    void *value = NULL;
    const bool found =
        g_hash_table_lookup_extended(earlier->statuses, key_of(identity), NULL, &value);
    *status = GPOINTER_TO_UINT(value);
    return found;
}

static bool side_stands(const rb_earlier *earlier, const struct rb_comparison_record *comparison,
                        const struct rb_side_record *side) {
    struct rb_identity identity = rb_comparison_identity(comparison);
    identity.impl = side->impl;
    enum rb_outcome status;
    return find_status(earlier, identity, &status) && status == side->status;
}

/* The file is in the order of writing, so the first of an identity from its end is the latest. */
static void find_standing(rb_earlier *earlier, const rb_job *job, const rb_results *results) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = results->results->len; i-- > 0;) {
        const struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        void *key = key_of(rb_result_identity(result));
        if (g_hash_table_add(seen, key) && stands(job, result)) {
            g_hash_table_insert(earlier->statuses, key, GUINT_TO_POINTER(result->status));
            earlier->failed |= rb_result_is_fatal(result);
        }
    }
    for (size_t i = results->comparisons->len; i-- > 0;) {
        const struct rb_comparison_record *comparison =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        void *key = key_of(rb_comparison_identity(comparison));
        if (g_hash_table_add(seen, key) &&
            side_stands(earlier, comparison, &comparison->baseline) &&
            side_stands(earlier, comparison, &comparison->candidate)) {
            g_hash_table_add(earlier->comparisons, key);
            earlier->failed |= job->regressions_fail && rb_comparison_is_fatal(comparison);
        }
    }
}

static bool read_attempts(const rb_job *job, struct rb_run_record *run, rb_results *results,
                          GError **error) {
    if (!rb_results_read(results, job->out, error))
        return false;
    for (size_t i = 0; i < results->runs->len; i++)
        if (!continues(job, run, results->runs->pdata[i], error))
            return false;
    if (results->runs->len == 0 || !has_old_digest(results->runs->pdata[0]))
        return true;
    const struct rb_run_record *first = results->runs->pdata[0];
    run->sweep = first->sweep; /* Reports join attempts and shards by it. */
    return is_planned(job, results) || refuse(job, first, error);
}

rb_earlier *rb_earlier_read(const rb_job *job, struct rb_run_record *run, rb_results *results,
                            GError **error) {
    if (job->out_mode == RB_OPEN_APPEND && g_file_test(job->out, G_FILE_TEST_EXISTS) &&
        !read_attempts(job, run, results, error))
        return NULL;
    rb_earlier *earlier = g_new(rb_earlier, 1);
    *earlier = (rb_earlier){.statuses = g_hash_table_new(NULL, NULL),
                            .comparisons = g_hash_table_new(NULL, NULL)};
    find_standing(earlier, job, results);
    return earlier;
}

void rb_earlier_free(rb_earlier *earlier) {
    g_hash_table_unref(earlier->statuses);
    g_hash_table_unref(earlier->comparisons);
    g_free(earlier);
}

bool rb_earlier_has_case(const rb_earlier *earlier, const rb_job *job, const struct rb_case *c,
                         uint32_t threads) {
    struct rb_identity identity = rb_case_identity(c, job->checks.seed, NULL, threads);
    if (job->task == RB_TASK_COMPARE)
        return g_hash_table_contains(earlier->comparisons, key_of(identity));
    for (size_t i = 0; i < job->plugins->len; i++) {
        identity.impl = rb_plugin_at(job->plugins, i)->label;
        if (!g_hash_table_contains(earlier->statuses, key_of(identity)))
            return false;
    }
    return true;
}

/* A comparison needs the results that it was made from. */
bool rb_is_worth_recording(const rb_earlier *earlier, const rb_job *job, const struct rb_case *c,
                           const struct rb_result_record *result) {
    enum rb_outcome status;
    if (!find_status(earlier, rb_case_identity(c, job->checks.seed, result->impl, result->threads),
                     &status))
        return true;
    if (rb_outcome_is_wrong(status))
        return false;
    return job->task == RB_TASK_COMPARE || rb_outcome_is_wrong(result->status);
}

bool rb_earlier_has_failed(const rb_earlier *earlier) {
    return earlier->failed;
}
