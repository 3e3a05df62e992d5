/* Skips a case where it is unsupported, too large or too slow, and checks it everywhere else. */
#include "job/checking.h"

#include <math.h>

#include "base/error.h"
#include "base/size.h"
#include "base/units.h"
#include "model/sizes.h"

/* Below this, even the slowest kernel is done before an estimate would be. */
#define QUICK_FLOPS 3e8
/* One call may take this long. */
#define MOST_SECONDS 20
/* Timing takes dozens of calls, so `run` also skips a kernel whose call takes longer than this, if
 * it is LAGGARD_FACTOR times as slow as the fastest. */
#define LAGGARD_SECONDS 0.25
#define LAGGARD_FACTOR 8

uint64_t rb_memory_needed(const rb_job *job, const struct rb_case *c) {
    const struct rb_problem *p = &c->problem;
    /* A plugin is expected to hold two copies of the weights and every step's gates, and may widen
     * them to fp32. */
    const uint64_t cells_kept = p->pass == RB_TRAIN ? 2 * p->layers * rb_directions(p) : 1;
    const uint64_t plugin_elements =
        rb_size_sum(rb_size_product(2, rb_parameter_count(p)),
                    rb_size_product(cells_kept, p->seq, p->batch, rb_gates(p) + 1, p->hidden));
    const bool timed = job->task != RB_TASK_CHECK;
    const uint64_t workers = timed ? job->plugins->len : 1;
    const uint64_t instances = timed ? MAX(job->timing.instances, 1) : 1;
    const uint64_t instance_bytes =
        rb_size_sum(rb_tensor_bytes(p), rb_size_product(workers, plugin_elements, sizeof(float)));
    return rb_size_sum(rb_checker_bytes(c, job->checks.exhaustive),
                       rb_size_product(instances, instance_bytes));
}

/* Why the case does not fit in the job's memory, or NULL if it does. */
static const char *memory_refusal(const rb_job *job, const struct rb_case *c) {
    const uint64_t needed = rb_memory_needed(job, c);
    if (needed <= job->memory)
        return NULL;
    return rb_intern_printf("it needs about %s of memory, and %s is available",
                            rb_format_bytes(needed).text, rb_format_bytes(job->memory).text);
}

bool rb_some_case_fits(const rb_job *job, GError **error) {
    for (size_t i = 0; i < job->cases->len; i++)
        if (memory_refusal(job, rb_job_case(job, i)) == NULL)
            return true;
    g_autofree char *id = rb_case_id(rb_job_case(job, 0));
    return rb_bad_input(error, "cannot run %s: %s", id, memory_refusal(job, rb_job_case(job, 0)));
}

static void skip_the_slow(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                          struct rb_result_record *results) {
    g_autofree double *seconds = g_new0(double, job->plugins->len);
    double fastest = INFINITY;
    for (size_t i = 0; i < job->plugins->len; i++) {
        if (results[i].status == RB_PASS)
            seconds[i] = rb_checker_estimate_call(checker, c, rb_plugin_at(job->plugins, i));
        fastest = seconds[i] > 0 ? fmin(fastest, seconds[i]) : fastest;
    }
    for (size_t i = 0; i < job->plugins->len; i++) {
        const bool lags = job->task == RB_TASK_RUN && seconds[i] > LAGGARD_SECONDS &&
                          seconds[i] > LAGGARD_FACTOR * fastest;
        if (lags || seconds[i] > MOST_SECONDS) {
            results[i].status = RB_SKIPPED;
            results[i].reason = rb_intern_printf("too slow: about %s a call; --force runs it",
                                                 rb_format_seconds(seconds[i]).text);
        }
    }
}

void rb_admit(const rb_job *job, rb_checker *checker, const struct rb_case *c,
              struct rb_result_record *results) {
    const char *refusal = memory_refusal(job, c);
    for (size_t i = 0; i < job->plugins->len; i++) {
        const uint64_t unclaimed =
            rb_features_needed(&c->problem) & ~rb_plugin_at(job->plugins, i)->features;
        const char *bar = rb_bars_gradients(rb_plugin_at(job->plugins, i)->approximation);
        if (unclaimed != 0) {
            /* Only the first missing feature is named, so that a report has few reasons to list. */
            g_autofree char *features = rb_features_text(unclaimed & -unclaimed);
            results[i].status = RB_UNSUPPORTED;
            results[i].unclaimed = rb_intern(features);
            results[i].reason = rb_intern_printf("the plugin does not claim %s", features);
        } else if (c->problem.pass == RB_TRAIN && bar != NULL) {
            results[i].status = RB_SKIPPED;
            results[i].reason = rb_intern_printf("no rule judges gradients under %s", bar);
        } else if (refusal != NULL) {
            results[i].status = RB_SKIPPED;
            results[i].reason = refusal;
        }
    }
    if (!job->force && rb_most_flops(&c->problem) > QUICK_FLOPS)
        skip_the_slow(job, checker, c, results);
}

/* Past this, a worker's buffers are worth giving back before the next one starts. */
#define LARGE_TENSOR_BYTES (32 << 20)

static GArray *blank_results(const rb_job *job, const struct rb_case *c, uint32_t threads) {
    GArray *results = g_array_new(FALSE, FALSE, sizeof(struct rb_result_record));
    g_array_set_clear_func(results, (GDestroyNotify)rb_result_record_clear);
    struct rb_result_record result = {.case_id = rb_intern_taking(rb_case_id(c)),
                                      .name = c->name,
                                      .file = c->file,
                                      .file_digest = c->file_digest,
                                      .threads = threads,
                                      .error_share = -1};
    for (size_t i = 0; i < job->plugins->len; i++) {
        result.impl = rb_plugin_at(job->plugins, i)->label;
        g_array_append_val(results, result);
    }
    return results;
}

static void find_words_that_run(rb_checker *checker, const struct rb_case *c,
                                const struct rb_plugin *plugin, struct rb_result_record *result) {
    result->runs_with = rb_checker_words_that_run(checker, c, plugin, result->threads);
    if (result->runs_with != NULL)
        result->reason = rb_joined(result->reason, "; the case runs with ", result->runs_with);
}

GArray *rb_check_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                      uint32_t threads, GError **error) {
    g_autoptr(GArray) all = blank_results(job, c, threads);
    struct rb_result_record *results = &g_array_index(all, struct rb_result_record, 0);
    rb_admit(job, checker, c, results);
    for (size_t i = 0; i < job->plugins->len; i++) {
        if (results[i].status != RB_PASS)
            continue;
        if (!rb_check(checker, c, rb_plugin_at(job->plugins, i), threads, &results[i], error))
            return NULL;
        if (rb_tensor_bytes(&c->problem) > LARGE_TENSOR_BYTES)
            rb_checker_dismiss(checker);
    }
    for (size_t i = 0; i < job->plugins->len; i++)
        if (results[i].status == RB_UNSUPPORTED && memory_refusal(job, c) == NULL)
            find_words_that_run(checker, c, rb_plugin_at(job->plugins, i), &results[i]);
    return g_steal_pointer(&all);
}
