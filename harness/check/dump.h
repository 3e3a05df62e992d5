/* Saves a failed call, so that it can be inspected and replayed. */
#ifndef RB_CHECK_DUMP_H
#define RB_CHECK_DUMP_H

#include "check/trial.h"

/* Writes the call that just failed as a tensor file, and names it in `error`. If it cannot, the
 * trial's failure says why. */
bool rb_dump(struct rb_trial *trial, struct rb_error_record *error);

#endif
