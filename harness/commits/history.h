/* The history command: each commit against one anchor, and each suspected change once more. */
#ifndef RB_COMMITS_HISTORY_H
#define RB_COMMITS_HISTORY_H

#include "commits/steps.h"

/* Adds the commits up to `last` that the recorder's results lack. It starts the recorder. */
bool rb_track_history(const rb_stepper *stepper, const char *last, rb_recorder *recorder,
                      GError **error);

#endif
