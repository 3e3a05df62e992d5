/* The types that a tensor's elements can have, one row each. */
#ifndef RB_MODEL_TYPES_H
#define RB_MODEL_TYPES_H

#include <rnnbench.h>

struct rb_element_type {
    const char *stored_name; /* In a tensor file. */
    size_t bytes;
    /* The rest is for types that hold real values. */
    uint32_t poison;     /* A NaN that no arithmetic makes by itself. */
    uint32_t sign_mask;  /* These bits negate a value. */
    uint32_t nudge_mask; /* The bit of the mantissa that is worth about 2^-10 of a value. */
    void (*encode)(void *elements, const float *values, size_t count);
    void (*decode)(float *values, const void *elements, size_t count);
};

const struct rb_element_type *rb_element_type(enum rb_dtype dtype);

/* Of one element of the problem's weights and data. */
static inline size_t rb_element_bytes(const struct rb_problem *problem) {
    return rb_element_type(problem->dtype)->bytes;
}

#endif
