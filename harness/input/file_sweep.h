/* A tensor file's weights under other sizes and options: model.safetensors seq=10,100 */
#ifndef RB_INPUT_FILE_SWEEP_H
#define RB_INPUT_FILE_SWEEP_H

#include "input/collector.h"

/* Takes the file's own case with each combination of the sweep's values. It is an error to sweep a
 * key that the weights decide. */
bool rb_collector_add_file_sweep(rb_collector *collector, const struct rb_case *own,
                                 const rb_sweep *sweep, GError **error);

#endif
