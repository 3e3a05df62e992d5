/* Many calls in one request: forward and, in training, backward. */
#ifndef RB_WORKER_CALLS_H
#define RB_WORKER_CALLS_H

#include "worker/context.h"

/* Both need rb_tensors_save first. */
enum rb_status rb_repeat_calls(struct rb_context *context, size_t calls, struct rb_reason *why);
/* This also needs rb_tensors_map_writable. It leaves the inputs as it found them, but for lengths
 * that vary. */
enum rb_status rb_time_round(struct rb_context *context, const struct rb_round *round,
                             struct rb_round_totals *totals, struct rb_call_time *times,
                             struct rb_reason *why);

/* Untimed calls until a request is waiting. The next reply has to tell of a failure. */
enum rb_status rb_stay_busy(struct rb_context *context, const struct rb_round *round,
                            struct rb_reason *why);

#endif
