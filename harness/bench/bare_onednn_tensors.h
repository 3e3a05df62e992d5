/* A problem's tensors in oneDNN's terms, for bare_onednn.c. */
#ifndef BENCH_BARE_ONEDNN_TENSORS_H
#define BENCH_BARE_ONEDNN_TENSORS_H

#include "onednn/compat.h"

/* Ends the process on an error. */
void must(dnnl_status_t status);

/* NULL if the cell has no such slot. Weight matrices come in a plain order, or in one that the
 * primitive chooses. */
layout *slot_layout(const struct rb_problem *p, size_t layer, enum slot slot, bool chosen,
                    bool gradient);

/* Writes one direction's parameter in the plain order, and returns its end. */
void *gather(void *to, const struct rb_call *call, enum slot slot, size_t layer, size_t direction);

/* The attributes of an int8 LSTM. */
dnnl_primitive_attr_t create_scales(const struct rb_call *call);

#endif
