/* Whether a result file is an earlier attempt at a job, and which of its records stand. */
#ifndef RB_JOB_RESUME_H
#define RB_JOB_RESUME_H

#include "job/job.h"

/* What earlier attempts have done. It never changes, so threads can share it. */
typedef struct rb_resume_state rb_resume_state;

/* Gives `run` its implementations' code. Adds the records of the job's file to `results` if the job
 * resumes, and else finds that nothing is done. NULL if they are of another sweep or other code. */
rb_resume_state *rb_resume_state_read(const rb_job *job, struct rb_run_record *run,
                                      rb_results *results, GError **error);
void rb_resume_state_free(rb_resume_state *earlier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_resume_state, rb_resume_state_free)

/* Whether all that the job records of the case on that many threads stands. */
bool rb_resume_state_has_case(const rb_resume_state *earlier, const rb_job *job,
                              const struct rb_case *c, uint32_t threads);

/* Whether a new result is to be recorded, given what stands of its case. */
bool rb_is_worth_recording(const rb_resume_state *earlier, const rb_job *job,
                           const struct rb_case *c, const struct rb_result_record *result);

/* Whether a record that stands is one at which --fail-fast stops. */
bool rb_resume_state_has_failed(const rb_resume_state *earlier);

#endif
