/* Admits and checks one case on every implementation. */
#ifndef RB_JOB_CHECKING_H
#define RB_JOB_CHECKING_H

#include "job/job.h"

/* A struct rb_result_record for each plugin, or NULL if the harness failed. */
GArray *rb_check_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                      uint32_t threads, GError **error);

#endif
