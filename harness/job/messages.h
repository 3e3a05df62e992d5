/* What stderr hears while a job runs: its progress, and warnings about its conditions. */
#ifndef RB_JOB_MESSAGES_H
#define RB_JOB_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>

#include "job/job.h"

void rb_warn_of_too_many_threads(const rb_job *job);

/* Prints each distinct warning once. */
void rb_print_stored_warnings(const rb_results *results);

/* Progress is shown on one line of a terminal, or now and then in a log. */

/* Work is counted in expected seconds, which the time really taken then corrects. */
struct rb_progress {
    size_t count, done;
    double work, work_done;
    double started, shown;
    bool on_screen;
};

struct rb_progress rb_progress_start(size_t count, double work);
void rb_progress_show(struct rb_progress *progress, const char *case_id);
void rb_progress_erase(struct rb_progress *progress);

#endif
