/* The memory, files and threads that the worker holds. */
#ifndef RB_WORKER_USAGE_H
#define RB_WORKER_USAGE_H

#include "wire/protocol.h"

void rb_usage_before_load(void);
/* Later figures are beyond what it holds now. With `counts_load`, all that was taken since
 * `rb_usage_before_load` counts as static data. */
void rb_usage_begin(bool counts_load);
struct rb_usage rb_usage_now(bool with_resident_bytes);

#endif
