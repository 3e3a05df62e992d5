/* The history command: each commit against one anchor, and each suspected change once more. */
#ifndef RB_JOB_TRACKING_H
#define RB_JOB_TRACKING_H

#include "job/steps.h"

/* Adds the commits up to `last` that the recorder's results lack. It starts the recorder. */
bool rb_track_history(const rb_stepper *stepper, const char *last, rb_recorder *recorder,
                      GError **error);

#endif
