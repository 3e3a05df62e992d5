/* Pasted logs: ONEDNN_VERBOSE lines, and benchdnn's commands and results, among other output. */
#ifndef RB_INPUT_BENCHDNN_LOG_H
#define RB_INPUT_BENCHDNN_LOG_H

#include "input/benchdnn_options.h"

bool rb_benchdnn_is_log(const char *text);

/* Takes the problems that lines name in full. Gives the lines that are those of a batch file, each
 * at its old number, or NULL on an error. Free it. */
char *rb_benchdnn_read_log(struct rb_benchdnn_file *file, const char *text, GError **error);

#endif
