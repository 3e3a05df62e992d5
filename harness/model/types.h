/* The types that a tensor's elements can have, one row each. */
#ifndef RB_MODEL_TYPES_H
#define RB_MODEL_TYPES_H

#include <rnnbench.h>

/* The largest int8 weight without `full_weights`. */
enum { RB_MOST_OF_SEVEN_BITS = 63 };

struct rb_element_type {
    const char *stored_name; /* In a tensor file. */
    size_t bytes;
    /* The rest is for types that hold real values. int8 gives its levels, without their scale. */
    uint32_t poison;     /* A NaN that no arithmetic makes by itself, if the type has NaNs. */
    uint32_t sign_mask;  /* These bits negate a value, or change a byte by a few levels. */
    uint32_t nudge_mask; /* The bit that is worth about 2^-10 of a value, or the last. */
    void (*encode)(void *elements, const float *values, size_t count);
    void (*decode)(float *values, const void *elements, size_t count);
};

const struct rb_element_type *rb_element_type(enum rb_dtype dtype);

#endif
