/* Samples the stacks of all of a plugin's threads, with a timer signal for each. That needs no
 * privilege. Unless the worker's environment asks for a profile, none of this does anything. */
#ifndef RB_WORKER_SAMPLER_H
#define RB_WORKER_SAMPLER_H

#include "wire/samples.h"

/* Reads the environment. */
void rb_sampler_prepare(void);

/* The timers run from rb_sampler_start to rb_sampler_stop, if that phase is to be sampled. */
void rb_sampler_start(enum rb_phase phase);
void rb_sampler_stop(enum rb_phase phase);

/* A tick counts only while this is set. In set-up that is throughout; in a round, the caller sets
 * it around each timed hook. */
extern _Atomic bool rb_sampler_in_hook;

/* For a thread that starts or ends while the timers may be running. */
void rb_sampler_add_thread(void);
void rb_sampler_remove_thread(void);

/* For the handler of fatal signals. If the unwinder has stumbled, as it can on assembly code with
 * wrong unwind tables, this does not return, and the sample keeps the frames that it has. */
void rb_sampler_abandon_unwinding(void);

/* False if the harness is gone. */
bool rb_sampler_send(void);

#endif
