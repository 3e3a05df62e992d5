/* Reports a plugin's crash to the harness. */
#ifndef RB_WORKER_CRASH_H
#define RB_WORKER_CRASH_H

#include "worker/context.h"

/* Has a fatal signal tell the harness what was touched, and from where, before the worker dies. */
void rb_report_crashes(struct rb_context contexts[RB_MOST_CONTEXTS]);

#endif
