#include "job/job.h"

void rb_job_clear(rb_job *job) {
    g_clear_pointer(&job->cases, g_array_unref);
    g_clear_pointer(&job->corners, g_array_unref);
    g_clear_pointer(&job->plugins, g_array_unref);
    g_clear_pointer(&job->threads, g_array_unref);
    g_clear_pointer(&job->known, rb_known_free);
}
