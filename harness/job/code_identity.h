/* Ties a job's records to the code that its workers loaded. */
#ifndef RB_JOB_CODE_IDENTITY_H
#define RB_JOB_CODE_IDENTITY_H

#include "job/job.h"
#include "job/recorder.h"

/* Adds to the record what the plugin has loaded since. There is no verdict if a file has changed
 * meanwhile, or if a build has loaded code that is not its own. */
bool rb_update_code(struct rb_impl_record *impl, const struct rb_plugin *plugin, GError **error);

/* The same for each of the job's plugins, in the run that is being recorded. It comes before each
 * case's records, so that even a file that is cut short has the code behind all its results. */
bool rb_record_code(const rb_job *job, rb_recorder *recorder, GError **error);

/* Fails as bad input, naming a file that differs, if the code has changed. `run` describes the job,
 * with its code, and `earlier` holds the attempts at the same sweep. */
bool rb_require_unchanged_code(const rb_job *job, const struct rb_run_record *run,
                               const rb_results *earlier, GError **error);

#endif
