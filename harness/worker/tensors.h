/* The worker's view of the arena: the bound tensors, and nothing else, are accessible. */
#ifndef RB_WORKER_TENSORS_H
#define RB_WORKER_TENSORS_H

#include "wire/protocol.h"

enum rb_hook { RB_HOOK_WEIGHTS, RB_HOOK_FORWARD, RB_HOOK_BACKWARD };

/* Makes a forbidden access to the arena the worker's last reply. */
void rb_tensors_report_faults(void);

/* Reads the bindings that follow the request. False, with errno set, if memory runs out. */
bool rb_tensors_bind(const struct rb_request *request);

/* Sets the tensors of a call. */
void rb_tensors_for(enum rb_hook hook, struct rb_call *call);

/* Forward's outputs are backward's inputs. */
void rb_tensors_lock_forward_outputs(bool locked);

/* Keeps, and brings back, the tensors that a call reads and overwrites, so that every call of a
 * round does the same work. */
bool rb_tensors_save(void);
void rb_tensors_restore(void);
bool rb_tensors_carry_over(void);

#endif
