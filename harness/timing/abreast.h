/* Two launches of a comparison at once, on two cores. The rounds that give times still have the
 * machine to themselves. */
#ifndef RB_TIMING_ABREAST_H
#define RB_TIMING_ABREAST_H

#include "timing/measurement.h"

typedef struct rb_abreast rb_abreast;

/* The measurement has one thread and one instance, and collects the samples of both launches. */
rb_abreast *rb_abreast_new(rb_measurement *measurement);
void rb_abreast_free(rb_abreast *abreast);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_abreast, rb_abreast_free)

/* False unless two like cores are free, in the node that has the measurement's memory. */
bool rb_find_two_cores(const rb_measurement *measurement, size_t cpus[2]);

/* False only if the harness failed. */
bool rb_launch_abreast(rb_abreast *abreast, const size_t cpus[2], GError **error);

#endif
