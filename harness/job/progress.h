/* Tells stderr how far a long job is: on one line of a terminal, or now and then in a log. */
#ifndef RB_JOB_PROGRESS_H
#define RB_JOB_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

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
