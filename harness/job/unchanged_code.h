/* Whether the implementations are still the code that a result file's records belong to. */
#ifndef RB_JOB_UNCHANGED_CODE_H
#define RB_JOB_UNCHANGED_CODE_H

#include "job/job.h"

/* Bad input, with the name of a file that differs, unless they are. `run` describes the job, with
 * its code, and `earlier` holds the attempts at the same sweep. */
bool rb_require_unchanged_code(const rb_job *job, const struct rb_run_record *run,
                               const rb_results *earlier, GError **error);

#endif
