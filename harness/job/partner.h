/* Checks a comparison's baseline on another CPU, while the candidate is checked. */
#ifndef RB_JOB_PARTNER_H
#define RB_JOB_PARTNER_H

#include "job/job.h"

typedef struct rb_partner rb_partner;

/* NULL if the job has no two sides. */
rb_partner *rb_partner_new(const rb_job *job);
void rb_partner_free(rb_partner *partner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_partner, rb_partner_free)

/* As rb_check does for each. Only `checker` has workers and data left afterwards. */
bool rb_check_both_sides(rb_partner *partner, rb_checker *checker, const struct rb_case *c,
                         struct rb_result_record sides[2], GError **error);

#endif
