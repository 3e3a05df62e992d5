/* What --resume takes over from its file. */
#include "job/resume.h"

#include "base/error.h"
#include "job/code_identity.h"
#include "job/job.h"
#include "store/identity.h"

struct rb_resume_state {
    GHashTable *statuses;    /* Of the results that stand, by the keys of their identities. */
    GHashTable *comparisons; /* The keys of those that stand. */
    bool failed;
};

static void *key_of(struct rb_identity identity) {
    return (void *)rb_identity_key(identity);
}

static bool has_code(const struct rb_run_record *run) {
    for (size_t i = 0; i < rb_length(run->impls); i++)
        if (rb_impl_at(run, i)->code != NULL)
            return true;
    return false;
}

static bool continues(const rb_job *job, const struct rb_run_record *run,
                      const struct rb_run_record *earlier, GError **error) {
    if (has_code(run) && !has_code(earlier))
        return rb_bad_input(error,
                            "cannot resume %s: it does not say what code its implementations "
                            "loaded, so a change would go unseen; start it again with "
                            "--overwrite in place of --resume",
                            job->out);
    if (run->sweep == earlier->sweep && run->shard_index == earlier->shard_index &&
        run->shard_count == earlier->shard_count)
        return true;
    return rb_bad_input(error,
                        "cannot resume %s: its cases, tensor files, implementations or flags "
                        "differ. It was written by: %s",
                        job->out, earlier->command != NULL ? earlier->command : "something else");
}

/* Whether a stored result is kept. One that depended on the state of the machine is redone: a
 * killed worker, or a case that was not admitted. Other failures are kept, or resuming until they
 * pass would hide the intermittent ones. */
static bool stands(const rb_job *job, const struct rb_result_record *result) {
    if (rb_was_killed(result) || (result->status == RB_SKIPPED && result->checks == NULL))
        return false;
    if (g_strcmp0(result->accepted, RB_ACCEPTED_AS_FIXED) == 0)
        return true;
    return (rb_known_accepts(job->known, result) != NULL) == (result->accepted != NULL);
}

static bool find_status(const rb_resume_state *earlier, struct rb_identity identity,
                        enum rb_outcome *status) {
    void *value = NULL;
    const bool found =
        g_hash_table_lookup_extended(earlier->statuses, key_of(identity), NULL, &value);
    *status = GPOINTER_TO_UINT(value);
    return found;
}

static bool side_stands(const rb_resume_state *earlier,
                        const struct rb_comparison_record *comparison,
                        const struct rb_side_record *side) {
    struct rb_identity identity = rb_comparison_identity(comparison);
    identity.impl = side->impl;
    enum rb_outcome status;
    return find_status(earlier, identity, &status) && status == side->status;
}

/* The file is in the order of writing, so the first of an identity from its end is the latest. */
static void find_standing(rb_resume_state *earlier, const rb_job *job, const rb_results *results) {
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

static bool read_attempts(const rb_job *job, const struct rb_run_record *run, rb_results *results,
                          GError **error) {
    if (!rb_results_read(results, job->out, error))
        return false;
    for (size_t i = 0; i < results->runs->len; i++)
        if (!continues(job, run, results->runs->pdata[i], error))
            return false;
    return rb_require_unchanged_code(job, run, results, error);
}

rb_resume_state *rb_resume_state_read(const rb_job *job, struct rb_run_record *run,
                                      rb_results *results, GError **error) {
    for (size_t i = 0; i < job->plugins->len; i++)
        if (!rb_update_code(rb_impl_at(run, i), rb_plugin_at(job->plugins, i), error))
            return NULL;
    if (job->out_mode == RB_OPEN_APPEND && g_file_test(job->out, G_FILE_TEST_EXISTS) &&
        !read_attempts(job, run, results, error))
        return NULL;
    rb_resume_state *earlier = g_new(rb_resume_state, 1);
    *earlier = (rb_resume_state){.statuses = g_hash_table_new(NULL, NULL),
                                 .comparisons = g_hash_table_new(NULL, NULL)};
    find_standing(earlier, job, results);
    return earlier;
}

void rb_resume_state_free(rb_resume_state *earlier) {
    g_hash_table_unref(earlier->statuses);
    g_hash_table_unref(earlier->comparisons);
    g_free(earlier);
}

bool rb_resume_state_has_case(const rb_resume_state *earlier, const rb_job *job,
                              const struct rb_case *c, uint32_t threads) {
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
bool rb_is_worth_recording(const rb_resume_state *earlier, const rb_job *job,
                           const struct rb_case *c, const struct rb_result_record *result) {
    enum rb_outcome status;
    if (!find_status(earlier, rb_case_identity(c, job->checks.seed, result->impl, result->threads),
                     &status))
        return true;
    if (rb_outcome_is_wrong(status))
        return false;
    return job->task == RB_TASK_COMPARE || rb_outcome_is_wrong(result->status);
}

bool rb_resume_state_has_failed(const rb_resume_state *earlier) {
    return earlier->failed;
}
