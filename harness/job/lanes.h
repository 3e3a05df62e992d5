/* Checks cases side by side, ahead of the loop that records them in order. Each lane is a thread
 * with its own workers. Cases are dealt out beforehand, so that a worker's history can be repeated.
 */
#ifndef RB_JOB_LANES_H
#define RB_JOB_LANES_H

#include "job/resume.h"

typedef struct rb_lanes rb_lanes;

/* Starts on the cases that earlier attempts left. NULL if the job has to go one case at a time. */
rb_lanes *rb_lanes_start(const rb_job *job, const rb_earlier *earlier);

/* Waits for the case's results on its next thread count, as rb_check_case gives them. */
GArray *rb_lanes_take(rb_lanes *lanes, size_t case_index, GError **error);

/* Lets each lane finish the case that it is on. */
void rb_lanes_stop(rb_lanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_lanes, rb_lanes_stop)

#endif
