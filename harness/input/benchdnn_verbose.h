/* The line that oneDNN prints for a primitive under ONEDNN_VERBOSE, from MKL-DNN 0.x to 3.x. */
#ifndef RB_INPUT_BENCHDNN_VERBOSE_H
#define RB_INPUT_BENCHDNN_VERBOSE_H

#include "input/benchdnn_options.h"

/* `fields` follow the line's prefix. Passes over all but RNNs, and over the problems that are in
 * `seen`, a set of texts that it adds to. */
bool rb_benchdnn_read_verbose(struct rb_benchdnn_file *file, GHashTable *seen, const char *fields,
                              GError **error);

#endif
