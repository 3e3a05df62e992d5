/* The scales of an int8 problem. oneDNN builds them into its primitives, as attributes. */
#ifndef ONEDNN_SCALES_H
#define ONEDNN_SCALES_H

#include "onednn/shape.h"

struct scales {
    dnnl_primitive_attr_t attributes; /* NULL until the plan's first weights. */
    float scale, shift;
    struct matrix weights, projection; /* The gates are in oneDNN's order. */
};

void scales_lay_out(struct scales *scales, const struct rb_problem *problem, struct buffer *buffer);

/* Whether the attributes hold the scales of the bound call. */
bool scales_are_current(const struct scales *scales, const struct rb_problem *problem,
                        const struct tensors *tensors);

/* Replaces the attributes by `base` with the scales of the bound call. */
dnnl_status_t scales_renew(struct scales *scales, const struct rb_problem *problem,
                           const struct tensors *tensors, const_dnnl_primitive_attr_t base);

void scales_forget(struct scales *scales);

#endif
