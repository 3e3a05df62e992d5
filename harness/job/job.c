#include "job/job.h"

#include <math.h>

#include "check/variations.h"
#include "model/sizes.h"

void rb_job_clear(rb_job *job) {
    g_clear_pointer(&job->cases, g_array_unref);
    g_clear_pointer(&job->corners, g_array_unref);
    g_clear_pointer(&job->plugins, g_array_unref);
    g_clear_pointer(&job->threads, g_array_unref);
    g_clear_pointer(&job->known, rb_known_free);
}

double rb_expected_seconds(const rb_job *job, const struct rb_case *c) {
    const double call = fmin(rb_most_flops(&c->problem) / 4e10, 20);
    if (job->task != RB_TASK_CHECK)
        return 1 + 20 * call;
    return 0.04 + 4 * call + fmin(rb_call_cost(&c->problem) / 2e9, 1) + (double)c->lifetime / 5e4;
}
