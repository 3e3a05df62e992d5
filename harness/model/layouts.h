/* The layouts that `layout` names, one row each. rb_sequence_strides says what they mean. */
#ifndef RB_MODEL_LAYOUTS_H
#define RB_MODEL_LAYOUTS_H

#include <rnnbench.h>
#include <stdbool.h>

struct rb_layout_kind {
    const char *spellings; /* Separated by spaces, with the canonical one first. */
    uint64_t feature;      /* 0 for RB_TNC, which every plugin takes. */
    bool batch_first;      /* A row's steps lie together, and not a step's rows. */
};

/* Layouts count from 0. */
size_t rb_layout_count(void);
const struct rb_layout_kind *rb_layout_kind(enum rb_layout layout);

#endif
