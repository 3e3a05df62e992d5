/* Estimates how long a case takes, and tells kinds of failure apart. */
#include "job/job.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "model/sizes.h"

void rb_job_clear(rb_job *job) {
    g_clear_pointer(&job->cases, g_array_unref);
    g_clear_pointer(&job->corners, g_array_unref);
    g_clear_pointer(&job->plugins, g_array_unref);
    g_clear_pointer(&job->variants, g_array_unref);
    g_clear_pointer(&job->variant_corners, g_array_unref);
    g_clear_pointer(&job->threads, g_array_unref);
    g_clear_pointer(&job->known, rb_known_free);
}

GArray *rb_plugins_and_variants(const rb_job *job) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_array_append_vals(all, job->plugins->data, job->plugins->len);
    return job->variants != NULL ? g_array_append_vals(all, job->variants->data, job->variants->len)
                                 : all;
}

double rb_expected_seconds(const rb_job *job, const struct rb_case *c) {
    const double call = fmin(rb_most_flops(&c->problem) / 4e10, 20);
    if (job->task != RB_TASK_CHECK)
        return 1 + 20 * call;
    /* The checks make some dozens of calls, and draw and compare every element of each. */
    return 0.05 + 40 * call + (double)rb_tensor_bytes(&c->problem) / 1e7 +
           (double)c->problem.seq / 2e4 + (double)c->lifetime / 5e4;
}

/* Stored errors name the signal only in their messages. */
bool rb_error_is_kill(const struct rb_error_record *error) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGINT,  SIGHUP, SIGQUIT,
                                  SIGPIPE, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; error->message != NULL && i < G_N_ELEMENTS(signals); i++)
        if (strstr(error->message, rb_intern_printf("died of signal %d ", signals[i])) != NULL)
            return true;
    return false;
}

bool rb_was_killed(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->errors); i++)
        if (!rb_error_is_kill(&g_array_index(result->errors, struct rb_error_record, i)))
            return false;
    return result->status == RB_CRASH && rb_length(result->errors) > 0;
}

bool rb_result_is_fatal(const struct rb_result_record *result) {
    return rb_outcome_is_wrong(result->status) && result->accepted == NULL;
}

bool rb_comparison_is_fatal(const struct rb_comparison_record *comparison) {
    return rb_verdict_is_red(comparison->verdict) && comparison->accepted == NULL;
}
