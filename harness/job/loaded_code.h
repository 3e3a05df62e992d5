/* Puts the code that a job's workers have loaded into its records. */
#ifndef RB_JOB_LOADED_CODE_H
#define RB_JOB_LOADED_CODE_H

#include "job/job.h"
#include "job/recorder.h"

/* Adds to the record what the plugin has loaded since. There is no verdict if a file has changed
 * meanwhile, or if a build has loaded code that is not its own. */
bool rb_update_code(struct rb_impl_record *impl, const struct rb_plugin *plugin, GError **error);

/* The same for each of the job's plugins, in the run that is being recorded. It comes before each
 * case's records, so that even a file that is cut short has the code behind all its results. */
bool rb_record_code(const rb_job *job, rb_recorder *recorder, GError **error);

#endif
