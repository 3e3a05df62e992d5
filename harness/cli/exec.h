/* One case in the user's own process, where a debugger or a profiler sees the plugin. */
#ifndef RB_CLI_EXEC_H
#define RB_CLI_EXEC_H

#include "job/job.h"
#include "store/summary.h"

/* Runs the job's one case on its one plugin: a call that is checked, then `calls` more, or with 0
 * as many as take a second. If the plugin needs another program, this process executes it. */
enum rb_exit rb_exec(const rb_job *job, uint32_t calls, GError **error);

#endif
