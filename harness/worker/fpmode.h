/* Detects a plugin that leaves the rounding mode or flush-to-zero changed. */
#ifndef RB_WORKER_FPMODE_H
#define RB_WORKER_FPMODE_H

#include "wire/protocol.h"

/* From now on flush-to-zero is noted, but does not count as a change, and is left on. */
void rb_allow_flush_to_zero(void);

/* Notes in the reply how the mode differs from the default, then restores the default. */
void rb_check_fp_mode(struct rb_reply *reply);

/* The same for the threads that the plugin has left running, on x86-64. It restores nothing. */
void rb_check_other_threads_fp_mode(struct rb_reply *reply);

#endif
