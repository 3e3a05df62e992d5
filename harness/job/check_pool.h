/* A pool of threads, each with its own workers, that checks cases ahead of the loop that records
 * them in order. Cases are assigned beforehand, so that a worker gets the same cases in every run.
 */
#ifndef RB_JOB_CHECK_POOL_H
#define RB_JOB_CHECK_POOL_H

#include "job/resume.h"

typedef struct rb_check_pool rb_check_pool;

/* Starts on the cases that earlier attempts left. NULL if the job has to go one case at a time. */
rb_check_pool *rb_check_pool_start(const rb_job *job, const rb_resume_state *earlier);

/* Waits for the case's results on its next thread count, as rb_check_case gives them. */
GArray *rb_check_pool_take(rb_check_pool *pool, size_t case_index, GError **error);

/* Lets each thread finish the case that it is on. */
void rb_check_pool_stop(rb_check_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_check_pool, rb_check_pool_stop)

#endif
