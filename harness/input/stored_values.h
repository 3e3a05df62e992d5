/* The numbers that a tensor file's elements stand for. */
#ifndef RB_INPUT_STORED_VALUES_H
#define RB_INPUT_STORED_VALUES_H

#include "input/safetensors.h"
#include "model/slots.h"

/* Checks that an int8 file, whose shapes are right, keeps what its problem promises a plugin.
 * Weights that need eight bits set `full_weights`. */
bool rb_check_quantization(const rb_safetensors *file, struct rb_problem *problem, GError **error);

/* The values of one of the file's arrays, as floats. Free them. */
float *rb_stored_values(const rb_safetensors *file, const struct rb_array *array,
                        enum rb_role role);

#endif
