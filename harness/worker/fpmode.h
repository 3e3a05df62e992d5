#ifndef RB_WORKER_FPMODE_H
#define RB_WORKER_FPMODE_H

#include "wire/protocol.h"

/* From now on flush-to-zero is noted, but is no change and stays on. */
void rb_allow_flush_to_zero(void);

/* Notes in the reply how the mode differs from the default, then restores the default. */
void rb_check_fp_mode(struct rb_reply *reply);

/* The same for the threads that the plugin has left running, on x86-64. It restores nothing. */
void rb_check_other_threads_fp_mode(struct rb_reply *reply);

#endif
